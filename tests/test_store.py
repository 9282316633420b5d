import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import pyzipper

from hasoc_kit.core.task import load_task
from hasoc_kit.data import store
from hasoc_kit.data.formats import limits
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace

TASK = load_task("hasoc2020")
GOLD = "tweet_id,text,task1,task2,ID\n11,guten Tag,NOT,NONE,p1\n12,du Depp,HOF,OFFN,p2\n"
TEST = "tweet_id,text,ID\n12,du Depp,p2\n11,guten Tag,p1\n"


@pytest.fixture
def space(home):
    return Workspace(home)


@pytest.fixture
def put(tmp_path):
    def put(name, content):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
        return path

    return put


def held(space):
    return [(entry.edition, entry.lang, entry.split) for entry in store.stored(space)]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("hasoc_2020_hi_train.csv", GOLD, ("hasoc2020", "hi", "train")),
        ("German/posts.csv", TEST, ("hasoc2020", "de", "test")),
        ("train.csv", GOLD.replace(",p", ",hasoc_2020_en_"), ("hasoc2020", "en", "train")),
        ("en_Hasoc2021_train.csv", ",_id,text,task_1,task_2\n0,60c5,hi,NOT,NONE\n", ("hasoc2021", "en", "train")),
        ("hindi_dataset.tsv", "text_id\ttext\ttask_1\ttask_2\n1\tनमस्ते\tNOT\tNONE\n", ("hasoc2019", "hi", "train")),
        ("germeval2019.training.txt", "Hallo <U+0001F602>\tOTHER\tOTHER\n", ("germeval2019", "de", "train")),
        ("germeval2018.test.txt", "Hallo\nWelt\n", ("germeval2018", "de", "test")),
        ("labeled_data.csv", ",count,class,tweet\n0,3,2,hello\n", ("davidson", "en", "train")),
    ],
)
def test_edition_language_and_split_are_recognised(space, put, name, content, expected):
    path = put(name, content)
    store.add(space, [path])
    assert held(space) == [expected]
    assert store.recognise_task(path, space) == expected[:2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("train.csv", GOLD, "--lang"),
        ("de.csv", GOLD, "--split"),
        ("de_train.csv", TEST, "no labels"),
        ("train.txt", "Hallo\tOTHER\tOTHER\n", "germeval2018, germeval2019. Pass --edition"),
        ("train.csv", "a,b\n1,2\n", "tasks new"),
        ("labels-levela.csv", "1,OFF\n", "only labels"),
    ],
)
def test_what_cannot_be_told_is_asked_for_and_nothing_is_stored(cli, space, put, name, content, message):
    assert message in cli("data", "add", put("en_train.csv", GOLD), put(name, content), code=1).stderr
    assert held(space) == []


def test_gold_labels_join_the_test_posts_in_either_order(space, put):
    for content in (TEST, GOLD, TEST):
        store.add(space, [put("de_test.csv", content)])
    posts = store.load_split(space, TASK, "de", "test")
    assert (posts.ids, posts.labels["A"], posts.columns) == (["p2", "p1"], ["HOF", "NOT"], {"tweet_id": ["12", "11"]})


def test_each_olid_subtask_has_its_own_test_posts(space, put):
    put("testset-levela.tsv", "id\ttweet\n1\ta\n2\tb\n")
    put("testset-levelb.tsv", "id\ttweet\n2\tb\n")
    store.add(space, [put("labels-levela.csv", "2,OFF\n1,NOT\n").parent])
    olid = load_task("olid")
    assert store.load_split(space, olid, "en", "test", "A").labels == {"A": ["NOT", "OFF"]}
    assert store.load_split(space, olid, "en", "test", "B").ids == ["2"]
    assert not store.has_split(space, olid, "en", "test", "C")
    with pytest.raises(HasocError, match="does not label the posts"):
        store.add(space, [put("labels-levelb.csv", "1,TIN\n")])


def test_other_posts_replace_held_ones_only_on_request(cli, space, put):
    cli("data", "add", put("de_train.csv", GOLD))
    other = put("de_train_2.csv", GOLD.replace("Tag", "Abend"))
    assert "--replace" in cli("data", "add", other, code=1).stderr
    assert store.load_split(space, TASK, "de", "train").texts[0] == "guten Tag"
    cli("data", "add", other, "--replace")
    assert store.load_split(space, TASK, "de", "train").texts[0] == "guten Abend"
    assert json.loads(cli("data", "list", "--json").stdout)[0]["rows"] == 2


def test_only_the_sample_needs_no_data(space):
    assert len(store.load_split(space, load_task("sample"), "de", "train", "B")) > 100
    with pytest.raises(HasocError, match="data add"):
        store.load_split(space, TASK, "de", "train")
    with pytest.raises(HasocError, match="data fetch hasoc2019"):
        store.load_split(space, load_task("hasoc2019"), "de", "train")


def test_an_encrypted_zip(cli, space, tmp_path):
    path = tmp_path / "German_2020.zip"
    with pyzipper.AESZipFile(path, "w", encryption=pyzipper.WZ_AES) as archive:
        archive.setpassword(b"s3cret")
        archive.writestr("German/hasoc_2020_de_train_new.csv", GOLD)
        archive.writestr("__MACOSX/German/._hasoc_2020_de_train_new.csv", "junk")
    assert "--password" in cli("data", "add", path, code=1).stderr
    refusal = cli("data", "add", path, "--password", "wr0ng", code=1).output
    assert "does not open" in refusal
    assert "wr0ng" not in refusal
    assert "s3cret" not in cli("data", "add", path, input="s3cret\n").output
    cli("data", "add", path, "--password", "s3cret")
    assert held(space) == [("hasoc2020", "de", "train")]
    assert not any(b"s3cret" in file.read_bytes() for file in space.root.rglob("*") if file.is_file())


def test_a_zip_cannot_write_outside_or_pass_the_limit(space, tmp_path, monkeypatch):
    path = tmp_path / "data.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("../de_train.csv", GOLD)
        archive.writestr(f"{tmp_path}/de_test.csv", TEST)
    store.add(space, [path])
    assert len(held(space)) == 2
    assert not list(tmp_path.rglob("*.csv"))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 50)
    with pytest.raises(HasocError, match=r"Unpacked.*limit"):
        store.add(space, [path])
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(HasocError, match="cannot be unpacked"):
        store.add(space, [path])


def test_of_rival_additions_one_wins(space, put):
    files = [put(f"de_train_{n}.csv", GOLD.replace("Tag", f"Tag {n}")) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        errors = [job.exception() for job in [pool.submit(store.add, space, [file]) for file in files]]
    assert sum(isinstance(error, HasocError) for error in errors) == 3
    assert store.load_split(space, TASK, "de", "train").texts[0] == f"guten Tag {errors.index(None)}"


@pytest.mark.parametrize(("old", "new", "message"), [('"format":1', '"format":9', "format 9"), ("]}", "", "damaged")])
def test_a_damaged_or_newer_store_is_refused_and_can_be_replaced(space, put, old, new, message):
    source, path = put("de_train.csv", GOLD), space.data / "hasoc2020/de/train.jsonl"
    store.add(space, [source])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(HasocError, match=message):
        store.load_split(space, TASK, "de", "train")
    store.add(space, [source], overwrite=True)
    assert len(store.load_split(space, TASK, "de", "train")) == 2


def test_hatecheck_files(space, put):
    with pytest.raises(HasocError, match="data fetch hatecheck"):
        store.hatecheck_file(space, "de")
    cases = put("cases.csv", "mhc_case_id,functionality,test_case,label_gold\ngerman-1,f_nh,Guten Tag,non-hateful\n")
    store.add(space, [cases])
    assert store.hatecheck_file(space, "de").read_bytes() == cases.read_bytes()
    assert held(space) == []
