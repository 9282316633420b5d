"""Which edition a file is taken for, and what `data add` makes of each built-in edition's layout."""

import shutil

import pytest

from hasoc_kit.core.task import load_task
from hasoc_kit.data import store
from hasoc_kit.util.workspace import Workspace

FIRST_TWO = [("c2a", "TRUE"), ("dbo", "nothing")]
AGGRESSION = 'subtasks.B = { columns = ["AG"], labels = ["0", "1"], not_applicable = ["discredit"] }'


@pytest.fixture
def add(cli, cases, home):
    """Adds a folder of cases under a name that tells nothing, and gives what the workspace then holds."""

    def add(folder):
        cli("data", "add", shutil.copytree(cases / "tasks" / folder, home / "files", dirs_exist_ok=True))
        return held(home)

    return add


def held(home):
    return [(e.edition, e.lang, e.split, e.subtask, e.rows, "".join(e.labelled)) for e in store.stored(Workspace(home))]


def load(home, edition, split="train", subtask=None, lang=None):
    return store.load_split(Workspace(home), load_task(edition, Workspace(home)), lang, split, subtask)


def put(home, name, content):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(content, encoding="utf-8")
    return name


def own_task(home, name, text="text", ids="id", column="label", labels='"no", "yes"', more=""):
    declared = f'columns = {{ id = ["{ids}"], text = ["{text}"] }}\nlanguages = ["en"]\n'
    put(home, f"tasks/{name}.toml", f'{declared}subtasks.A = {{ columns = ["{column}"], labels = [{labels}] }}\n{more}')


@pytest.mark.parametrize("renamed", [False, True])
def test_hasoc2021_hindi_is_not_taken_for_2020(cli, cases, home, renamed):
    for split, name in (("train", "hi_Hasoc2021_train.csv"), ("test", "hi_Hasoc2021_test_task1.csv")):
        copy = shutil.copyfile(cases / "tasks/hasoc2021_hi" / name, home / (f"{split}.csv" if renamed else name))
        cli("data", "add", copy)
    assert held(home) == [("hasoc2021", "hi", "train", None, 60, "AB"), ("hasoc2021", "hi", "test", None, 6, "")]
    assert load(home, "hasoc2021", "test", lang="hi").ids[0] == "bb" + "0" * 22


def test_hasoc2021_marathi_is_not_taken_for_2019(cli, home):
    cli("data", "add", put(home, "mr_Hasoc2021_train.csv", "text_id,text,task_1\nhasoc_mr_1,a,NOT\nhasoc_mr_2,b,HOF\n"))
    assert held(home) == [("hasoc2021", "mr", "train", None, 2, "A")]


def test_the_gold_file_of_hasoc2021_joins_its_posts(add, home):
    assert add("hasoc2021_gold") == [("hasoc2021", "en", "test", None, 6, "A")]
    assert load(home, "hasoc2021", "test", "A", "en").labels == {"A": ["NOT", "HOF"] * 3}


def test_hasoc2022_marathi_has_three_levels(add, home):
    assert add("hasoc2022_mr") == [("mold2", "mr", "train", None, 60, "ABC")]
    assert [labels[:2] for labels in load(home, "mold2").labels.values()] == [
        ["not offensive", "Offensive"],
        [None, "TIN"],
        [None, "IND"],
    ]


def test_hasoc2023_keeps_its_ids(add, home):
    assert add("hasoc2023") == [("hasoc2023", "brx", "train", None, 60, "A"), ("hasoc2023", "brx", "test", None, 6, "")]
    assert load(home, "hasoc2023", "test", lang="brx").ids == [str(number) for number in range(201, 207)]


def test_germeval2021_keeps_three_label_columns(add):
    assert [entry[2:] for entry in add("germeval2021")] == [("train", None, 60, "ABC"), ("test", None, 6, "")]


def test_germeval2024_has_votes_and_its_annotators_as_context(add, home):
    assert add("germeval2024") == [("germeval2024", "de", "train", None, 60, "AB")]
    posts = load(home, "germeval2024")
    assert posts.votes["A"][:2] == posts.votes["B"][:2] == [[1, 0, 0, 0, 0], [1 / 3, 0, 2 / 3, 0, 0]]
    assert posts.labels["A"][:2] == ["0-Kein", "2-Vorhanden"]
    assert set(posts.contexts) == {"A001\nA002\nA003"}


def test_germeval2026_is_neutral_on_nothing(add):
    assert add("germeval2026") == [("germeval2026", "de", "train", "C", 60, "C")]
    assert load_task("germeval2026").subtask("C").neutral == "nothing"


def test_edos_is_sorted_by_its_split_column(add, home):
    assert [entry[2:5] for entry in add("edos")] == [("train", None, 40), ("dev", None, 8), ("test", None, 12)]
    labels = load(home, "edos").labels
    assert [label is None for label in labels["B"]] == [label == "not sexist" for label in labels["A"]]


def test_conversations_have_contexts_and_threads(add, home):
    assert add("ichcl") == [("ichcl2021", "hi", "train", None, 9, "A")]
    posts = load(home, "ichcl2021")
    assert len(set(posts.groups)) == 3
    assert posts.contexts[:3] == ["", posts.texts[0], "\n".join(posts.texts[:2])]


@pytest.mark.parametrize("file", ["hateval/train_en.tsv", "hasoc2025/train.csv", "weighted_f1/mal_train.csv"])
def test_other_tasks_are_no_edition(cli, cases, file):
    assert "tasks new" in cli("data", "add", cases / "tasks" / file, code=1).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("en_test.csv", "id,text\n1,a\n"),
        ("en_test.csv", "tweet_id,text\n1,a\n"),
        ("test.csv", "comment_id,comment_text\n1,a\n"),
        ("solid_test.csv", "id,tweet\n1,a\n"),
        ("en_train.csv", "id,text,label\n1,a,NOT\n2,b,HOF\n"),
        ("train.csv", ",tweet,class\n0,a,0\n1,b,1\n"),
        ("hasoc2024_en_train.csv", "_id,text,task_1\n1,a,NOT\n2,b,HOF\n"),
        ("test.txt", "a, b, c\nd, e, f\n"),
    ],
)
def test_common_columns_are_no_evidence(cli, home, name, content):
    assert "Nothing shows which edition" in cli("data", "add", put(home, name, content), code=1).stderr


def test_where_two_editions_fit_the_user_is_asked_once(cli, home, monkeypatch):
    files = [put(home, f"{name}_train.csv", f"id;description;{name}\n1;a;{label}\n") for name, label in FIRST_TWO]
    assert "germeval2025, germeval2026. Pass --edition" in cli("data", "add", *files, code=1).stderr
    monkeypatch.setattr("hasoc_kit.cli.data._is_interactive", lambda: True)
    cli("data", "add", *files, input="germeval2026\n")
    assert [entry[::3] for entry in held(home)] == [("germeval2026", "A"), ("germeval2026", "B")]


def test_an_own_task_wins_over_the_edition_whose_file_it_was_drafted_from(cli, cases, home):
    rule = "[[files]]\nmatch = '^train_BO_AH_HASOC2023\\.csv$'"
    own_task(home, "mine", ids="S. No.", column="task_1", labels='"NOT", "HOF"', more=rule)
    for split in ("test", "train"):
        cli("data", "add", cases / f"tasks/hasoc2023/{split}_BO_AH_HASOC2023.csv")
    cli("data", "add", cases / "tasks/hasoc2021_gold", cases / "runs/en_train.csv")
    assert [entry[0] for entry in held(home)] == ["hasoc2020", "hasoc2021", "mine", "mine"]


def test_a_test_file_goes_to_the_own_task_whose_training_file_it_is_named_after(cli, home):
    own_task(home, "forum")
    own_task(home, "chat", labels='"calm", "rude"')
    cli("data", "add", put(home, "a_train.csv", "id,text,label\n1,a,no\n2,b,yes\n"))
    cli("data", "add", put(home, "b/train.csv", "id,text,label\n1,a,calm\n2,b,rude\n"))
    assert "chat, forum" in cli("data", "add", put(home, "new.csv", "id,text\n3,c\n"), code=1).stderr
    cli("data", "add", put(home, "a_test.csv", "id,text\n3,c\n"), put(home, "b/test.csv", "id,text\n3,c\n4,d\n"))
    cli("data", "add", put(home, "a_test_labels.csv", "id,label\n3,yes\n"))
    tests = [entry for entry in held(home) if entry[2] == "test"]
    assert tests == [("chat", "en", "test", None, 2, ""), ("forum", "en", "test", None, 1, "A")]


def test_an_own_task_does_not_claim_every_file_with_its_columns(cli, home):
    own_task(home, "forum")
    assert "Nothing shows" in cli("data", "add", put(home, "reviews.csv", "id,text,stars\n1,a,5\n"), code=1).stderr
    cli("data", "add", put(home, "new.csv", "id,text\n1,a\n"))
    assert held(home) == [("forum", "en", "test", None, 1, "")]


def test_what_is_no_data_of_the_task_is_left_out_of_a_folder(cli, home):
    own_task(home, "forum", more="[[files]]\nmatch = 'extra'\nskip = true")
    for name in ("train", "trial", "trial_dev", "trial_test", "sample_submission", "extra_test"):
        put(home, f"files/{name}.csv", f"id,text,label\n1,{name},no\n2,b,yes\n")
    put(home, "files/notes.txt", "Good luck\n")
    put(home, "files/leaderboard.csv", "rank,score\n1,0.9\n")
    assert cli("data", "add", "files", "--edition", "forum").stderr.count("Left out") == 7
    assert (load(home, "forum").texts, len(held(home))) == (["train", "b"], 1)
    cli("data", "add", "files/trial_test.csv")
    assert load(home, "forum", "test").texts == ["trial_test", "b"]


def test_a_repeated_training_id_is_a_finding(cli, cases, home):
    own_task(home, "memes", text="OCR", ids="Ids", column="Abuse", labels='"Non-abusive", "Abusive"')
    assert "1 id repeated" in cli("data", "add", cases / "tasks/hasoc2025/train_repeated_id.csv").stderr
    assert len(set(load(home, "memes").ids)) == 61
    assert "an id is repeated in 2 rows" in cli("data", "check").stdout


def test_a_stray_cell_that_is_declared_leaves_its_post_unlabelled(cli, cases, home):
    own_task(home, "hateval", column="HS", labels='"0", "1"', more=AGGRESSION)
    cli("data", "add", cases / "tasks/hateval")
    assert [entry[2:5] for entry in held(home)] == [("train", None, 60), ("dev", None, 20)]
    assert [labels.count(None) for labels in load(home, "hateval").labels.values()] == [0, 1]
