"""Dev splits, split columns, subtasks with files of their own, and what the store keeps of posts."""

import json

import pytest

from hasoc_kit.core.task import load_task
from hasoc_kit.data import store
from hasoc_kit.data.reader import read_dataset
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace

TASK = 'languages = ["en"]\nsubtasks.A = { columns = ["label"], labels = ["no", "yes"] }\n'
POSTS = "id,text,label\n1,a,no\n2,b,yes\n"


class Forum:
    """A workspace with a task of the user's own."""

    def __init__(self, cli, home):
        self.cli, self.home, self.space = cli, home, Workspace(home)
        self.declare(TASK)

    def put(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content, encoding="utf-8")
        return name

    def declare(self, text):
        self.task = load_task(self.put("tasks/forum.toml", text))

    def add(self, name, content, *options, code=0):
        return self.cli("data", "add", self.put(name, content), "--edition", "forum", *options, code=code).stderr

    def load(self, split, subtask=None):
        return store.load_split(self.space, self.task, "en", split, subtask)

    def sizes(self):
        return {entry["split"]: entry["rows"] for entry in json.loads(self.cli("data", "list", "--json").stdout)}


@pytest.fixture
def forum(cli, home):
    return Forum(cli, home)


@pytest.mark.parametrize(
    ("name", "split"),
    [
        *((name, "dev") for name in ("dev.csv", "en_val.csv", "Valid.csv", "myValidationSet.csv", "dev_gold.csv")),
        *((name, "train") for name in ("train_dev.csv", "traindev.csv", "train/posts.csv")),
    ],
)
def test_the_name_tells_the_split(forum, name, split):
    forum.add(name, POSTS)
    assert forum.sizes() == {split: 2}


def test_a_folder_named_dev_is_a_split_only_beside_one_named_train(forum):
    assert "--split" in forum.add("dev/posts.csv", POSTS, code=1)
    forum.add("train/posts.csv", POSTS)
    forum.add("dev/posts.csv", POSTS)
    assert forum.sizes() == {"train": 2, "dev": 2}


def test_unlabelled_dev_posts_count_once_their_labels_come(forum):
    forum.add("dev.csv", "id,text\n1,a\n2,b\n")
    assert not store.has_split(forum.space, forum.task, "en", "dev", "A")
    forum.add("dev_labels.csv", "id,label\n2,yes\n1,no\n")
    assert store.has_split(forum.space, forum.task, "en", "dev", "A")
    assert forum.load("dev").labels == {"A": ["no", "yes"]}


def test_a_split_column_sorts_the_rows(forum, cases):
    forum.declare(TASK.replace('"no", "yes"', '"not rude", "rude"'))
    path = cases / "reading/split_column.csv"
    forum.cli("data", "add", path)
    assert forum.sizes() == {"train": 28, "dev": 4, "test": 8}
    assert read_dataset(path, forum.task, split="train").ids == forum.load("train").ids


def test_the_option_overrides_a_split_column_that_contradicts_the_name(forum):
    content = "text,label,Split\na,no,train\nb,yes,DEV\n"
    assert "named as dev data" in forum.add("dev.csv", content)
    forum.add("dev.csv", content, "--split", "dev", "--replace")
    assert (forum.sizes(), forum.load("dev").texts) == ({"dev": 2}, ["a", "b"])


@pytest.mark.parametrize(
    ("rows", "sizes"),
    [
        ("a,no,TRAIN_EN\nb,yes,\nc,,test\nd,,sampled_test\n", {"train": 2, "test": 2}),
        ("a,no,train\nb,yes,val\nc,?,test\nd,?,test\n", {"train": 1, "dev": 1, "test": 2}),
        ("a,no,1\nb,yes,2\n", {"train": 2}),
    ],
)
def test_split_columns_as_people_write_them(forum, rows, sizes):
    forum.add("train.csv", "text,label,split\n" + rows)
    assert forum.sizes() == sizes


def test_shards_are_joined(forum):
    for number in range(2):
        forum.put(f"hub/train-0000{number}-of-00002.csv", f"text,label\na{number},no\nb{number},yes\n")
    forum.cli("data", "add", "hub", "--edition", "forum")
    assert (forum.load("train").ids, forum.load("train").texts) == (list("1234"), ["a0", "b0", "a1", "b1"])


def test_no_subtask_gets_the_posts_of_another(forum):
    forum.declare(
        TASK + 'subtasks.B = { columns = ["label"], labels = ["one", "many"] }\n'
        'subtasks.C = { columns = ["kind"], labels = ["x", "y"] }\n'
        "files = [{ match = 'hate', subtask = 'A' }, { match = 'target', subtask = 'B' }]"
    )
    forum.add("hate_train.csv", POSTS)
    forum.add("target_train.csv", "text,label\nc,one\nd,many\n")
    assert (forum.load("train", "A").texts, forum.load("train", "B").labels) == (["a", "b"], {"B": ["one", "many"]})
    assert not store.has_split(forum.space, forum.task, "en", "train", "C")
    for subtask, message in (("C", "no train data for subtask C"), (None, "--task with one of: A, B")):
        with pytest.raises(HasocError, match=message):
            forum.load("train", subtask)
    with pytest.raises(HasocError, match="the file of subtask A"):
        read_dataset("hate_train.csv", forum.task, need="B")
    forum.add("renamed_train.csv", "text,kind\ne,x\nf,y\n")
    assert forum.load("train", "C").texts == ["e", "f"]
    assert "--task" in forum.add("test.csv", "id,text\n9,z\n", code=1)
    forum.add("test.csv", "id,text\n9,z\n", "--task", "b")
    assert [store.has_split(forum.space, forum.task, "en", "test", name) for name in "ABC"] == [False, True, False]


def test_format_2_is_written_only_for_posts_that_need_it(forum):
    forum.declare(TASK + 'columns = { context = ["parent"], group = ["thread"] }')
    forum.add("train.csv", "text,label,parent,thread\na,no,,t1\nb,yes,a,t1\n")
    forum.add("test.csv", POSTS)
    assert (forum.load("train").contexts, forum.load("train").groups) == (["", "a"], ["t1", "t1"])
    assert [entry.format for entry in store.stored(forum.space)] == [2, 1]
    posts = json.loads((forum.home / "data/forum/en/test.jsonl").read_text().splitlines()[1])
    assert list(posts) == ["ids", "texts", "labels", "columns", "rows", "source"]


def test_votes_that_were_stored_for_other_labels_are_refused(forum):
    forum.declare(TASK.replace("] }", "], votes = true }"))
    forum.add("train.csv", "text,label\na,0.25\nb,1\n")
    forum.declare(TASK.replace('"no", "yes"] }', '"yes", "no"], votes = true }'))
    with pytest.raises(HasocError, match="--replace"):
        forum.load("train")


def test_gold_labels_stay_when_the_same_posts_replace_them(cli, cases, home):
    def labels():
        return store.load_split(Workspace(home), load_task("hasoc2020"), "en", "test").labels

    cli("data", "add", cases / "runs/en_test.csv")
    gold = labels()
    cli("data", "add", cases / "runs/en_test_unlabelled.csv", "--replace")
    assert labels() == gold != {}
    said = cli("data", "add", cases / "runs/other_posts_same_ids.csv", "--replace").stderr
    assert (labels(), "labels for subtask A, B go too" in said) == ({}, True)


@pytest.mark.parametrize("placeholder", ["-1", "0", "?"])
def test_a_test_file_whose_label_is_one_placeholder_is_unlabelled(forum, cases, placeholder):
    forum.declare(TASK.replace('"no", "yes"', '"0", "1"'))
    content = (cases / "reading/hidden_test.csv").read_text().replace("-1", placeholder)
    forum.add("hidden.csv", content, "--split", "test")
    assert (len(forum.load("test")), forum.load("test").labels) == (4, {})


def test_check_compares_dev_with_train_and_test(forum):
    forum.add("all.csv", "text,label,split\nsame old words,no,train\nsame old words,no,dev\nb,no,dev\nb,no,test\n")
    findings = json.loads(forum.cli("data", "check", "--json").stdout)["findings"]
    overlaps = [(each["rows"], each["message"].split(" in ")[1]) for each in findings if each["kind"] == "overlap"]
    assert overlaps == [([3], "the train rows, 1 of them exact."), ([5], "the dev rows, 1 of them exact.")]
    (rare,) = (each for each in findings if each["kind"] == "rare_labels")
    assert "Training works" in rare["message"]


# Each row: a file, words of the error that it gives, and how to follow that advice (options, or keys of the subtask).
@pytest.mark.parametrize(
    ("name", "content", "advice", "options", "keys"),
    [
        ("posts.csv", POSTS, "Pass --split with one of: train, dev", ["--split", "dev"], ""),
        ("train.csv", "id,text\n1,a\n", "pass --split test", ["--split", "test"], ""),
        ("all.csv", "text,label,split\na,no,train\nb,no,odd\n", "--split train`", ["--split", "train"], ""),
        ("train.csv", POSTS + "3,c,\n", '`not_applicable = [""]`', [], 'not_applicable = [""]'),
        ("train.csv", POSTS + "3,c,eh\n", "`not_applicable`", [], 'not_applicable = ["eh"]'),
        ("train.csv", POSTS + "3,c,ja\n", "`aliases`", [], 'aliases = { ja = "yes" }'),
        ("train.csv", "text,label\na,0.25\nb,1.0\n", "`votes = true`", [], "votes = true"),
    ],
)
def test_advice_works_when_followed(forum, name, content, advice, options, keys):
    assert advice in " ".join(forum.add(name, content, code=1).split())
    forum.declare(TASK.replace("] }", f"], {keys} }}") if keys else TASK)
    forum.add(name, content, *options)
    assert sum(forum.sizes().values()) == content.count("\n") - 1


def test_the_command_that_an_error_gives_mends_outdated_labels(forum):
    forum.add("train.csv", POSTS)
    forum.declare(TASK.replace('"yes"]', '"rude"], aliases = { yes = "rude" }'))
    with pytest.raises(HasocError) as error:
        forum.load("train")
    forum.cli(*str(error.value).split("`")[1].replace("FILE", "train.csv").split()[1:])
    assert forum.load("train").labels == {"A": ["no", "rude"]}


def test_nobody_is_sent_to_fetch_a_split_that_the_download_lacks(home):
    for split, advised in (("train", True), ("test", False)):
        with pytest.raises(HasocError) as error:
            store.load_split(Workspace(home), load_task("davidson"), "en", split)
        assert ("data fetch" in str(error.value)) == advised
