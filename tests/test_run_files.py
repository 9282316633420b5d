import json
import random
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.predictions import Predictions
from hasoc_kit.core.task import load_task
from hasoc_kit.data.findings import SCIENTIFIC
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.submission import can_write, run_file_name, score_file, validate, write_run_file, zip_run_files
from hasoc_kit.submission.runfile import read_run_file
from hasoc_kit.util.errors import HasocError

TASK = load_task("hasoc2020")
POSTS = Posts(["p1", "p2"], ['"eins"\nzwei', "=1+1"], columns={"tweet_id": ["11", "12"]})
GOLD = "tweet_id,text,task1,task2,ID\n11,a,NOT,NONE,p1\n12,b,HOF,OFFN,p2\n13,c,HOF,HATE,p3\n"
RUN = "tweet_id,task1,ID\n11,NOT,p1\n12,HOF,p2\n13,NOT,p3\n"


def write(path, task, posts, subtask="A", format=None):
    """Each post gets the next label in turn."""
    labels = task.subtask(subtask).labels
    probabilities = np.eye(len(labels))[np.arange(len(posts)) % len(labels)]
    write_run_file(path, task, subtask, [(posts, {subtask: Predictions(posts.ids, labels, probabilities)})], format)
    return path


@pytest.fixture
def put(home):
    (home / "gold.csv").write_text(GOLD)

    def put(content, name="submission_DE_A.csv"):
        (home / name).write_text(content, encoding="utf-8")
        return home / name

    return put


@pytest.mark.parametrize(
    ("edition", "format", "name", "content"),
    [
        ("hasoc2020", None, "submission_EN_B.csv", "tweet_id,task2,ID\n11,NONE,p1\n12,HATE,p2\n"),
        ("hasoc2019", None, "us_english_2_run_3.tsv", "text_id\ttask_2_preds\np1\tNONE\np2\tHATE\n"),
        ("hasoc2021", None, "us_hasoc2021_en_B_3.csv", "id,label\np1,NONE\np2,HATE\n"),
        ("olid", None, "us_olid_B_3.csv", "p1,UNT\np2,TIN\n"),
        ("germeval2018", None, "us_fine_3.txt", '"eins" zwei\tXXX\tOTHER\n=1+1\tXXX\tABUSE\n'),
        ("hasoc2020", "olid", "us_olid_B_3.csv", "p1,NONE\np2,HATE\n"),
        ("olid", "csv", "olid_en_B_3.csv", 'id,label,text\np1,UNT,"""eins""\nzwei"\np2,TIN,\'=1+1\n'),
    ],
)
def test_each_format_to_the_byte(home, edition, format, name, content):
    task = load_task(edition)
    assert run_file_name(task, "en", "B", team="us", number=3, format=format) == name
    assert write(home / name, task, POSTS, "B", format).read_bytes() == content.encode()


def test_a_new_format_is_only_declared(home, put):
    declared = 'languages = ["de"]\nsubtasks.A = { columns = ["c2a"], labels = ["FALSE", "TRUE"], title = "c2a" }\n'
    task = load_task(put(declared + 'run_file = { header = ["id", "{title}"], separator = ";" }', "new.toml"))
    assert write(home / "run.csv", task, POSTS).read_text() == "id;c2a\np1;FALSE\np2;TRUE\n"
    gold = put("id;text;c2a\np2;b;TRUE\np1;a;FALSE\n", "new.csv")
    assert score_file(home / "run.csv", gold, edition="new.toml")["accuracy"] == 1


TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from('",;\t\n\r'))
ID = TEXT.map(lambda name: name.replace("\r", "").replace("\0", "").strip("\ufeff").strip())


@pytest.mark.parametrize(
    "format", ["hasoc2020", "hasoc2019", "hasoc2021", "olid", "germeval2018", "csv", "tsv", "jsonl"]
)
@given(st.dictionaries(ID.filter(lambda name: name and not SCIENTIFIC.fullmatch(name)), TEXT, min_size=1, max_size=5))
def test_any_post_and_id_survive_and_pass_the_validator(tmp_path_factory, format, posts):
    folder = tmp_path_factory.getbasetemp()
    posts = {name: "." + text.replace("\0", "") for name, text in posts.items()}
    dataset = Posts(list(posts), list(posts.values()), columns={"tweet_id": ["1"] * len(posts)})
    lines = (json.dumps({"ID": name, "text": text}) + "\n" for name, text in posts.items())
    (folder / "posts.jsonl").write_text("".join(lines))
    path = write(folder / "run", TASK, dataset, format=format)
    result = validate([path], folder / "posts.jsonl", edition="hasoc2020", subtask="A", format=format)
    assert result.valid, result.findings
    run = read_run_file(Source.of(path), TASK, "A", format)
    assert run.cells["label:A"] == [["NOT", "HOF"][n % 2] for n in range(len(posts))]
    assert run.posts.ids == dataset.ids or format == "germeval2018"
    assert run.posts.texts == dataset.texts or format != "jsonl"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ids": ["p1", "p1"]}, "posts 1, 2 have the same id"),
        ({"ids": ["p1", "p\r2"]}, "cannot hold"),
        ({"columns": {}}, "no column tweet_id"),
        ({"columns": {"tweet_id": ["11", "1.1E+18"]}}, "row 2: tweet_id is in scientific notation"),
    ],
)
def test_a_file_that_would_be_rejected_is_not_written(home, change, message):
    (home / "run.csv").write_text("earlier")
    with pytest.raises(HasocError, match=message):
        write(home / "run.csv", TASK, replace(POSTS, **change))
    assert [(path.name, path.read_text()) for path in home.iterdir()] == [("run.csv", "earlier")]


def test_what_a_format_needs():
    bare = replace(POSTS, columns={})
    assert [can_write(TASK, POSTS), can_write(TASK, bare), can_write(TASK, bare, "csv")] == [True, False, True]
    with pytest.raises(HasocError, match="team name"):
        run_file_name(TASK, "de", "A", team="../up", number=1)
    with pytest.raises(HasocError, match="no format 'xml'"):
        can_write(TASK, POSTS, "xml")


@pytest.mark.parametrize(
    ("content", "kinds"),
    [
        (RUN, []),
        (RUN.replace("\n", "\r\n"), []),
        ("\ufeff" + RUN, ["encoding"]),
        (RUN.replace(",", ";"), ["separator"]),
        (RUN.replace("task1", "label"), ["header"]),
        (RUN.replace("task1", "whatever"), ["unreadable"]),
        (RUN.partition("\n")[2], ["header"]),
        (RUN.replace("p1\n", "p1\n\n"), ["empty_rows"]),
        (RUN.replace("p1\n", "p1,\n"), ["padding"]),
        (RUN.replace("p1", " p1"), ["padding"]),
        (RUN.replace("HOF", "hof"), ["unknown_labels"]),
        (RUN.replace("13,NOT,p3\n", ""), ["missing_ids"]),
        (RUN + "14,NOT,p4\n", ["extra_ids"]),
        (RUN + "13,NOT,p3\n", ["repeated_ids"]),
        (RUN.replace("11,NOT,p1\n", "") + "11,NOT,p1\n", ["order"]),
        (RUN.replace("12,", "1.2E+1,"), ["scientific_ids"]),
        (RUN.replace("12,", "10,"), ["changed_ids"]),
        ("tweet_id,task2,ID\n11,NONE,p1\n12,NONE,p2\n13,NONE,p3\n", ["name"]),
        ("", ["unreadable"]),
    ],
)
def test_validate_names_each_fault(cli, put, content, kinds):
    result = json.loads(cli("validate", put(content), "--test", "gold.csv", "--json", code=int(bool(kinds))).stdout)
    assert [finding["kind"] for finding in result["findings"]] == kinds


def test_a_against_b_is_a_warning(cli, put):
    files = put(RUN), put("tweet_id,task2,ID\n11,NONE,p1\n12,OFFN,p2\n13,HATE,p3\n", "submission_DE_B.csv")
    assert "row 4: subtask B contradicts A" in cli("validate", *files, "--test", "gold.csv").stdout
    cli("validate", *files, "--test", "gold.csv", "--strict", code=1)


def test_a_zip_must_be_flat(cli, home, put):
    flat = zip_run_files([put(RUN)], home / "flat.zip")
    assert "ok: " in cli("validate", flat, "--test", "gold.csv").stdout
    assert score_file(flat, home / "gold.csv")["rows"] == 3
    with zipfile.ZipFile(home / "deep.zip", "w") as archive:
        archive.writestr("runs/submission_DE_A.csv", RUN)
    assert "folder" in cli("validate", "deep.zip", "--test", "gold.csv", code=1).stdout


def test_score_joins_by_id_and_reads_a_file_as_people_save_it(cli, put):
    run = put("\ufeffID;Task1;tweet_id\np3;not;1E+1\n\np1;NOT;1E+1\np2; HOF;1E+1\n")
    scores = json.loads(cli("score", run, "--gold", "gold.csv", "--task", "A", "--json").stdout)
    assert (scores["macro_f1"], scores["official"], scores["rows"]) == (pytest.approx(2 / 3), pytest.approx(2 / 3), 3)
    assert scores["per_class"]["HOF"] == {"precision": 1, "recall": 0.5, "f1": pytest.approx(2 / 3), "support": 2}


def test_score_finds_the_gold_in_the_workspace(cli, put):
    cli("data", "add", "gold.csv", "--lang", "de", "--split", "test")
    assert "0.6667  (mean of the per-class F1)" in cli("score", put(RUN)).stdout


@pytest.mark.parametrize(
    ("content", "subtask", "message"),
    [
        (RUN.replace("13,NOT,p3\n", ""), "A", "1 id of gold.csv missing"),
        (RUN.replace(",p", ",q"), "A", "right split"),
        (RUN.replace(",1", ",2").replace("\n1", "\n9"), "A", "right split"),
        (RUN + "13,HOF,p3\n", "A", "repeated"),
        (RUN.replace("HOF", "YES"), "A", "row 3: unknown label 'YES'"),
        (RUN, "B", "run of subtask A"),
    ],
)
def test_score_refuses(cli, put, content, subtask, message):
    assert message in cli("score", put(content), "--gold", "gold.csv", "--task", subtask, code=1).stderr


def test_germeval_is_matched_by_order_and_scored_by_its_own_formula(cli, put):
    gold = put("a\tOTHER\tOTHER\nb\tOFFENSE\tABUSE\nc\tOFFENSE\tABUSE\n", "gold.txt")
    run = put("a\tOTHER\tXXX\nb\tOFFENSE\tXXX\nc\tOTHER\tXXX\n", "us_coarse_1.txt")
    assert "0.7500  (harmonic mean" in cli("score", run, "--gold", gold).stdout
    both = put(gold.read_text(), "us_coarse_2.txt")
    assert "subtask A" in cli("score", both, "--gold", gold).stdout
    assert "--task" in cli("score", gold, "--gold", gold, code=1).stderr
    assert "ok: " in cli("validate", run, "--test", put("a\nb\nc\n", "posts.txt")).stdout
    assert "rows 1, 2: the text" in cli("validate", run, "--test", put("b\na\nc\n", "posts.txt"), code=1).stdout
    assert "found 3 rows" in cli("validate", run, "--test", put("a\nb\n", "posts.txt"), code=1).stdout


def test_a_damaged_run_file_is_refused_or_scored_whole(home, put):
    rng, refused = random.Random(0), 0
    for _ in range(150):
        at = rng.randrange(len(RUN))
        path = put(RUN[:at] + rng.choice(["", '"', "\n", ",", "\0", "ä"]) + RUN[at + rng.randint(0, 12) :])
        valid = validate([path], home / "gold.csv", edition="hasoc2020").valid
        try:
            assert score_file(path, home / "gold.csv", edition="hasoc2020")["rows"] == 3
        except HasocError:
            refused += 1
            assert not valid
    assert refused > 75


def test_scoring_imports_no_heavy_library(put):
    code = (
        "import sys; from hasoc_kit.cli import main\n"
        "for name, flag in (('score', '--gold'), ('validate', '--test')):\n"
        f"    main([name, {put(RUN).name!r}, flag, 'gold.csv'], standalone_mode=False)\n"
        "print({'torch', 'pandas', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.endswith("set()\n")
