"""The organisers' own files, against figures counted independently."""

import gzip
import json
import shutil

import pytest

from hasoc_kit.core.task import all_tasks, load_task
from hasoc_kit.data import store
from hasoc_kit.data.check import check
from hasoc_kit.data.hatecheck_files import ORIGIN
from hasoc_kit.data.reader import read_dataset, read_labels
from hasoc_kit.submission import score_file
from hasoc_kit.util.files import file_digest
from hasoc_kit.util.workspace import Workspace


@pytest.fixture(scope="module")
def space(real_data, tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("real"))
    for folder in ("hasoc2019", "hasoc2020", "germeval2018", "olid", "davidson"):
        store.add(space, [real_data / folder])
    return space


@pytest.mark.parametrize(
    ("edition", "lang", "split", "rows", "hateful"),
    [
        ("hasoc2020", "en", "train", 3708, 1856),
        ("hasoc2020", "de", "train", 2373, 673),
        ("hasoc2020", "en", "test", 814, 0),
        ("hasoc2020", "de", "test", 526, 0),
        ("hasoc2019", "en", "train", 5852, 2261),
        ("hasoc2019", "en", "test", 1153, 288),
        ("hasoc2019", "de", "train", 3819, 407),
        ("hasoc2019", "de", "test", 850, 136),
        ("hasoc2019", "hi", "train", 4665, 2469),
        ("hasoc2019", "hi", "test", 1318, 605),
        ("germeval2018", "de", "train", 5009, 1688),
        ("germeval2018", "de", "test", 3532, 1202),
        ("olid", "en", "train", 13240, 4400),
        ("olid", "en", "test", 860, 240),
        ("davidson", "en", "train", 24783, 20620),
    ],
)
def test_rows_and_labels(space, edition, lang, split, rows, hateful):
    task = load_task(edition)
    posts = store.load_split(space, task, lang, split, "A")
    assert (len(posts), posts.labels.get("A", []).count(task.subtask("A").hateful[0])) == (rows, hateful)


# For each split, with its subtask if it has one: the rows, and how often one label occurs (None if unlabelled).
FOLDERS = {
    "edos": {
        "train": (14000, "A", "sexist", 3398),
        "dev": (2000, "B", None, 1514),
        "test": (4000, "C", None, 3030),
    },
    "germeval2021": {"train": (3244, "C", "1", 1103), "test": (944, "A", "1", None)},
    "germeval2024": {"train": (5998, "B", None, 0), "test": (1986, "A", None, None)},
    "germeval2025": {
        "train A": (6840, "A", "TRUE", 663),
        "train B": (7454, "B", "subversive", 60),
        "train C": (7783, "C", "TRUE", 564),
        "test A": (2982, "A", None, None),
        "test B": (3194, "B", None, None),
        "test C": (3335, "C", None, None),
    },
    "germeval2026": {"train C": (16431, "C", "glorification", 27), "train D": (3263, "D", "TRUE", 415)},
    "ichcl2021": {"train": (2819, "A", "HOF", 1309), "test": (2092, "A", None, None)},
    "mold2": {"train": (3103, "A", "Offensive", 1069), "test": (510, "A", "Offensive", 260)},
}


@pytest.mark.parametrize("edition", FOLDERS)
def test_a_folder_is_added_with_no_option_whatever_its_name(real_data, home, edition):
    space, task = Workspace(home), load_task(edition)
    store.add(space, [shutil.copytree(real_data / edition, home / "downloads")])
    found = {}
    for entry in store.stored(space):
        name = f"{entry.split} {entry.subtask or ''}".strip()
        _, subtask, label, _ = FOLDERS[edition][name]
        posts = store.load_split(space, task, entry.lang, entry.split, subtask)
        found[name] = (len(posts), subtask, label, posts.labels[subtask].count(label) if posts.labels else None)
        assert len(set(posts.groups)) == {"train": 37, "test": 20}[name] if task.columns.group else not posts.groups
    assert found == FOLDERS[edition]


def test_the_targets_of_germeval2024_are_read_as_votes(real_data):
    path = real_data / "germeval2024/germeval-trial-targets.json.gz"
    gold, targets = read_labels(path, load_task("germeval2024"), "B"), json.loads(gzip.decompress(path.read_bytes()))
    assert gold.votes["B"] == [pytest.approx([row[f"dist_multi_{n}"] for n in range(5)]) for row in targets]


def test_texts_and_ids_are_whole(space, real_data):
    posts = store.load_split(space, load_task("hasoc2020"), "en", "train")
    assert sum("\n" in text for text in posts.texts) == 574
    assert all(len(name) == 19 and name.isdecimal() for name in posts.columns["tweet_id"])
    path = real_data / "germeval2018/germeval2018.test.txt"
    lines = path.read_text(encoding="utf-8").split("\n")[:-1]
    assert read_dataset(path, load_task("germeval2018")).texts == [line.split("\t")[0] for line in lines]


@pytest.mark.parametrize(
    ("file", "edition"),
    [
        ("hasoc2020/hasoc_2020_de_train.xlsx", "hasoc2020"),
        ("hasoc2020/english_test_1509.csv", "hasoc2020"),
        ("germeval2018/germeval2018.test.txt", "germeval2018"),
        ("olid/olid-training-v1.0.tsv", "olid"),
        ("germeval2021/GermEval21_TrainData.csv", "germeval2021"),
        ("germeval2024/germeval-trial-test.jsonl.gz", "germeval2024"),
        ("germeval2026/def_train.csv", "germeval2026"),
        ("mold2/MOLDV2_test.csv", "mold2"),
        ("davidson/labeled_data.csv", "davidson"),
    ],
)
def test_a_renamed_file_is_recognised(real_data, home, file, edition):
    assert store.recognise_task(shutil.copyfile(real_data / file, home / "x"), Workspace(home))[0] == edition


@pytest.mark.parametrize(
    ("run", "official"),
    [
        ("english_1_run_1", 0.7386),
        ("english_2_run_1", 0.5175),
        ("english_3_run_1", 0.5002),
        ("german_1_run_3", 0.5216),
        ("german_2_run_3", 0.2736),
        ("hindi_2_run_1", 0.5527),
    ],
)
def test_the_official_scores_of_2019(real_data, run, official):
    gold = real_data / f"hasoc2019/{run.partition('_')[0]}_dataset.zip"
    assert round(score_file(real_data / f"run_files/3Idiots_{run}.tsv", gold)["official"], 4) == official


def test_both_faults_of_a_real_submission(cli, real_data):
    files = [real_data / f"run_files/submission_DE_{subtask}.csv" for subtask in "AB"]
    output = cli("validate", *files, "--test", real_data / "hasoc2020/german_test_1509.csv", "--json", code=1).stdout
    found = [(finding["kind"], len(finding["rows"])) for finding in json.loads(output)["findings"]]
    assert found == [("scientific_ids", 526), ("scientific_ids", 526), ("contradictions", 29)]


def test_the_known_faults_of_2019(space):
    findings = check(space, edition="hasoc2019", lang="en").findings
    assert [len(each.rows) for each in findings if each.kind in ("duplicates", "shared_ids")] == [24, 857]
    assert any(each.message.startswith("9 groups") for each in findings)


def test_the_checksums_are_those_of_the_files(real_data):
    known = {file_digest(path) for path in real_data.glob("*/*") if not path.parent.name.endswith("_gold")}
    origins = [ORIGIN, *(task.source for task in all_tasks())]
    assert [download.sha256 in known for origin in origins for download in origin.downloads] == [True] * 21


@pytest.mark.parametrize(
    ("file", "rows", "classes"), [("stormfront/stormfront_joined.csv", 10944, [4]), ("trec/TREC.train", 5452, [6, 50])]
)
def test_a_task_is_drafted_for_other_data(cli, real_data, file, rows, classes):
    cli("tasks", "new", "own", "--from", real_data / file)
    cli("data", "add", real_data / file)
    files = json.loads(cli("data", "check", "--edition", "own", "--json").stdout)["files"]
    assert sum(file["rows"] for file in files) == rows
    assert [len(labels) for labels in files[0]["labels"].values()] == classes
