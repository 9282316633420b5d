"""Joint files, derived outputs, shares and conditional subtasks, from the writer to the validator and the scorer."""

import csv
import gzip
import json
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

from hasoc_kit.core.examples import examples_of
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.predictions import Predictions
from hasoc_kit.core.targets import columns
from hasoc_kit.core.task import load_task
from hasoc_kit.data.reader import read_dataset
from hasoc_kit.submission import (
    compare_files,
    format_of,
    run_file_name,
    score_file,
    subtasks_in_file,
    suits,
    validate,
    write_run_file,
)
from hasoc_kit.util.errors import HasocError

GENERIC = ["csv", "tsv", "jsonl", "json", "xlsx"]
JOINT = "comment_id,Sub1_Toxic,Sub2_Engaging,Sub3_FactClaiming\n1,1,0,0\n2,0,1,0\n3,0,0,1\n4,1,1,1\n"
JOINT_GOLD = (
    "comment_id,comment_text,Sub1_Toxic,Sub2_Engaging,Sub3_FactClaiming\n1,a,1,0,1\n2,b,0,1,1\n3,c,0,1,0\n4,d,1,1,0\n"
)
SHARES = "id\tdist_bin_0\tdist_bin_1" + "".join(f"\tdist_multi_{n}" for n in range(5)) + "\n"
SHARES += "x\t0.5\t0.5\t0.5\t0.25\t0.25\t0\t0\n"
BINARY = 'languages = ["en"]\nsubtasks.A = { columns = ["rude"], labels = ["no", "yes"], neutral = "no" }\n'


def put(name, content):
    Path(name).write_text(content, encoding="utf-8")
    return Path(name)


def right_answers(task, posts, subtasks):
    """A chunk that predicts the gold, and the first label where a subtask does not apply."""
    found = examples_of(task, posts, [task.subtask(name) for name in subtasks])
    place, shares = columns(found.targets), found.gold.shares
    return posts, {
        each.column: Predictions(posts.ids, each.labels, shares[:, place[each.name]]) for each in found.targets
    }


def kinds(path, test, **options):
    return [finding.kind for finding in validate([path], test, **options).findings if finding.severity == "error"]


@pytest.mark.parametrize("format", [None, *GENERIC])
@pytest.mark.parametrize(
    ("edition", "file", "subtask", "held", "best"),
    [
        ("germeval2021", "train.csv", "B", ["A", "B", "C"], 1),
        ("germeval2024", "train.jsonl.gz", "A", ["A"], 1),
        ("germeval2024", "train.jsonl.gz", "B", ["B"], 0),
    ],
)
def test_the_right_answers_validate_and_get_the_best_score(home, cases, edition, file, subtask, held, best, format):
    task, gold = load_task(edition), cases / "tasks" / edition / file
    assert subtasks_in_file(task, "de", subtask, format) == held
    (name,) = {run_file_name(task, "de", each, team="us", number=1, format=format) for each in held}
    write_run_file(home / name, task, subtask, [right_answers(task, read_dataset(gold, task), held)], format)
    assert validate([home / name], gold, edition=edition, format=format).findings == []
    scores = score_file(home / name, gold, edition=edition)
    assert (scores["task"], scores["official"]) == (", ".join(held), pytest.approx(best, abs=1e-3))


def test_a_joint_file_needs_every_subtask_unless_it_is_generic(home):
    task, gold = load_task("germeval2021"), put("gold.csv", JOINT_GOLD)
    chunk = right_answers(task, read_dataset(gold, task), "AC")
    with pytest.raises(HasocError, match="train --task B"):
        write_run_file(home / "answer.csv", task, "A", [chunk])
    write_run_file(home / "two.csv", task, "A", [chunk], "csv")
    assert (home / "two.csv").read_text().startswith("id,Sub1_Toxic,Sub3_FactClaiming,text\n1,1,1,a\n")
    assert score_file(home / "two.csv", gold)["task"] == "A, C"
    assert kinds(home / "two.csv", gold, format="csv") == []


@pytest.mark.parametrize("subtask", [None, "A"])
def test_an_empty_cell_of_a_joint_file_fails(home, subtask):
    gold = put("gold.csv", JOINT_GOLD)
    assert kinds(put("answer.csv", JOINT), gold, subtask=subtask) == []
    assert kinds(put("answer.csv", JOINT.replace("2,0,1,0", "2,0,,")), gold, subtask=subtask) == ["unknown_labels"] * 2
    only_a = "".join(line.rsplit(",", 2)[0] + "\n" for line in JOINT.splitlines())
    assert kinds(put("answer.csv", only_a), gold, subtask=subtask) == ["header"]


def test_a_joint_file_gets_the_mean_of_its_subtasks(cli):
    run, gold = put("answer.csv", JOINT), put("gold.csv", JOINT_GOLD)
    scores = json.loads(cli("score", run, "--gold", gold, "--json").stdout)
    each = {"A": 1, "B": 2 * 0.75 * (5 / 6) / (0.75 + 5 / 6), "C": 0}
    assert {name: one["official"] for name, one in scores["subtasks"].items()} == pytest.approx(each)
    assert scores["official"] == pytest.approx(sum(each.values()) / 3)
    assert "0.5965" in cli("score", run, "--gold", gold).stdout
    assert score_file(run, gold, subtask="B")["official"] == pytest.approx(each["B"])
    two = put("two.csv", "".join(line.rsplit(",", 1)[0] + "\n" for line in JOINT.splitlines()))
    assert "no column for subtask C" in cli("score", two, "--gold", gold, code=1).stderr


def test_shares_add_up_as_they_are_written(home):
    task, posts, random = load_task("germeval2024"), Posts.of(["a"] * 200), np.random.default_rng(0)
    given = {
        output: Predictions(posts.ids, labels, random.dirichlet([0.2] * len(labels), 200).astype(np.float32))
        for output, labels in task.subtask("B").outputs.items()
    }
    write_run_file(home / "run.tsv", task, "B", [(posts, given)])
    rows = [line.split("\t")[1:] for line in (home / "run.tsv").read_text().splitlines()[1:]]
    assert {sum(map(Decimal, group)) for row in rows for group in (row[:2], row[2:])} == {1}
    assert np.array(rows, float)[:, 2:] == pytest.approx(given["dist_multi"].probabilities, abs=3e-6)


@pytest.mark.parametrize("wrong", ["0.6", "-0.5", "nan", "", "half", "0,5"])
def test_shares_are_checked_and_scored(home, wrong):
    gold = put("germeval-targets.json", json.dumps([{"id": "x", "labels": ["0-Kein", "0-Kein", "4-Extrem"]}]))
    expected = jensenshannon([2, 1], [1, 1], 2) + jensenshannon([2, 0, 0, 0, 1], [2, 1, 1, 0, 0], 2)
    assert score_file(put("run.tsv", SHARES), gold)["official"] == pytest.approx(expected / 2)
    assert kinds(put("run.tsv", SHARES.replace("x\t0.5", f"x\t{wrong}")), gold) == ["shares"]


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ('run_file.cells = ["id", "share:A:0", "share:A:1"]', "jensen_shannon"),
        ('metric = "jensen_shannon"\nrun_file.cells = ["id", "share:A:0"]', "lacks share:A:1"),
        ('run_file.cells = ["id", "share:A:2"]', "holds share:A:2"),
        ("run_file.joint = true", "label:A"),
    ],
)
def test_a_format_that_cannot_be_filled_is_refused(home, declared, message):
    with pytest.raises(HasocError, match=message):
        load_task(put("own.toml", BINARY + declared))


def test_a_fixed_cell_and_one_share_of_two(home):
    declared = 'run_file = { header = ["id", "p", "by"], cells = ["id", "share:A:1", "fixed:us"] }'
    task, posts = load_task(put("own.toml", f'{BINARY}metric = "jensen_shannon"\n{declared}')), Posts.of(["a"])
    write_run_file(
        home / "run.csv", task, "A", [(posts, {"A": Predictions(["1"], ("no", "yes"), np.array([[0.2, 0.8]]))})]
    )
    assert (home / "run.csv").read_text() == "id,p,by\n1,0.8,us\n"
    gold = put("gold.csv", "id,text,rude\n1,a,yes\n")
    assert kinds(home / "run.csv", gold, edition="own.toml") == []
    assert score_file(home / "run.csv", gold, edition="own.toml")["official"] == pytest.approx(
        jensenshannon([0, 1], [1, 4], 2)
    )


@pytest.mark.parametrize("split", ["test", "dev"])
def test_a_conditional_subtask_has_rows_only_where_it_applies(cli, home, cases, split):
    task, gold = load_task("edos"), cases / "tasks/edos/edos_labelled_aggregated.csv"
    posts, given = right_answers(task, read_dataset(gold, task, split=split), "B")
    sexist, run = posts.labels["A"].count("sexist"), home / "us_edos_B_1.csv"
    assert write_run_file(run, task, "B", [(replace(posts, labels={"A": posts.labels["A"]}), given)]) == sexist
    assert write_run_file(run, task, "B", [(posts, given)]) == sexist < len(posts)
    cli("data", "add", gold)
    for options in ([], ["--gold", gold]):
        scores = json.loads(cli("score", run, "--split", split, "--json", *options).stdout)
        assert (scores["task"], scores["official"], scores["rows"]) == ("B", 1, sexist)
    cli("validate", run, "--split", split, "--strict")
    assert "right split" in cli("score", run, "--split", {"dev": "test", "test": "dev"}[split], code=1).stderr
    assert write_run_file(run, task, "B", [(replace(posts, labels={}), given)]) == len(posts)
    assert "does not apply" in cli("validate", run, "--split", split, code=1).stdout
    assert score_file(run, split=split)["rows"] == sexist


def test_each_subtask_is_held_against_its_own_test_posts(cli):
    for title, ids in (("c2a", "12"), ("vio", "34")):
        cli(
            "data",
            "add",
            put(f"{title}_test.csv", f"id;description\n{ids[0]};a\n{ids[1]};b\n"),
            "--edition",
            "germeval2025",
        )
        cli("validate", put(f"us1_{title}.csv", f"id;{title}\n{ids[0]};TRUE\n{ids[1]};FALSE\n"), "--strict")
    assert "not in" in cli("validate", put("us1_vio.csv", "id;vio\n1;TRUE\n2;FALSE\n"), code=1).stdout


def test_a_file_in_the_format_of_2020_is_no_run_for_2021(cli, cases):
    test = cases / "tasks/hasoc2021_hi/hi_Hasoc2021_test_task1.csv"
    posts = list(csv.DictReader(test.read_text().splitlines()))
    old = put(
        "submission_HI_A.csv", "tweet_id,task1,ID\n" + "".join(f"{p['tweet_id']},NOT,{p['_id']}\n" for p in posts)
    )
    new = put("run.csv", "id,label\n" + "".join(f"{post['_id']},NOT\n" for post in posts))
    cli("data", "add", test)
    for options in ([], ["--test", test]):
        assert "the header must be 'id,label'" in cli("validate", old, *options, code=1).stdout
        assert "hasoc2021" in cli("validate", new, *options).stdout


@pytest.mark.parametrize("format", GENERIC)
def test_formulas_stay_text_and_are_read_back(cli, home, format):
    declared = 'languages = ["en"]\nsubtasks.A = { columns = ["mood"], labels = ["+", "-1"] }'
    task, ids = load_task(put("own.toml", declared)), ["=1+1", "'=1+1", "@a", "007", "<r>x</r>"]
    gold = put(
        "gold.jsonl", "".join(json.dumps({"id": i, "text": i, "mood": "+" if "1" in i else "-1"}) + "\n" for i in ids)
    )
    run = home / f"run.{format}"
    write_run_file(run, task, "A", [right_answers(task, read_dataset(gold, task), "A")], format)
    if format == "csv":
        assert run.read_text().splitlines()[1:4] == ["'=1+1,'+,'=1+1", "''=1+1,'+,''=1+1", "'@a,-1,'@a"]
    if format == "json":
        assert [row["id"] for row in json.loads(run.read_text())] == ids
    cli("validate", run, "--test", gold, "--edition", "own.toml", "--strict")
    assert score_file(run, gold, edition="own.toml")["accuracy"] == 1


def test_only_the_declared_form_validates(cli, home):
    task, gold = load_task("germeval2021"), put("gold.csv", JOINT_GOLD)
    (home / "answer.csv").write_bytes(gzip.compress(JOINT.encode()))
    assert kinds(home / "answer.csv", gold) == ["format"]
    write_run_file(home / "answer.csv", task, "A", [right_answers(task, read_dataset(gold, task), "ABC")], "csv")
    assert "pass --format csv" in cli("validate", "answer.csv", "--test", gold, code=1).stdout
    cli("validate", "answer.csv", "--test", gold, "--format", "csv")
    titled = put("run.csv", "Our run\n1,OFF\n2,NOT\n3,NOT\n")
    assert kinds(titled, put("posts.csv", "id,tweet\n1,a\n2,b\n3,c\n"), edition="olid", subtask="A")[0] == "header"


def test_an_extension_gives_the_format():
    names = ["a.CSV", "a.tsv", "a.ndjson", "a.json", "a.xlsx", "a.txt", "a"]
    assert [format_of(Path(name)) for name in names] == ["csv", "tsv", "jsonl", "json", "xlsx", None, None]
    for edition, fitting in (("hasoc2020", "a.CSV"), ("germeval2025", "a.CSV"), ("germeval2018", "a.tsv")):
        assert [name for name in names if suits(load_task(edition), "A", Path(name))] == [fitting, "a.txt", "a"]
    for name in ("a.parquet", "a.zip", "a.csv.gz", "a.xls"):
        with pytest.raises(HasocError, match=f"does not write tables as {Path(name).suffix}"):
            format_of(Path(name))


def test_two_files_are_compared_by_groups_of_copies(home):
    def compared(copies):
        rows = [(f"{post}-{copy}", word) for post, word in enumerate(words) for copy in range(copies)]
        gold = put("gold.csv", "id,text,rude\n" + "".join(f"{post},{word},yes\n" for post, word in rows))
        right = put("right.csv", "id,label\n" + "".join(f"{post},yes\n" for post, _ in rows))
        worse = put("worse.csv", "id,label\n" + "".join(f"{p},{'no' if w < 'c' else 'yes'}\n" for p, w in rows[::-1]))
        return compare_files(right, worse, gold, edition=str(put("own.toml", BINARY + 'metric = "accuracy"')))

    words = ["apple", "biscuit", "cloud", "garden"]
    for found, scores in map(compared, (1, 20)):
        assert [found.difference, *(each["official"] for each in scores)] == [0.5, 1, 0.5]
        assert found.p_value == pytest.approx(0.5, abs=0.03)


def test_joint_files_are_compared_by_their_mean(home):
    gold, run = put("gold.csv", JOINT_GOLD), put("answer.csv", JOINT)
    found, (_, theirs) = compare_files(gold, run, gold)
    assert found.difference == pytest.approx(1 - theirs["official"])
    assert compare_files(run, run, gold)[0].p_value == 1
    with pytest.raises(HasocError, match=r"A, B, C, and one\.csv of A"):
        compare_files(run, put("one.csv", "comment_id,Sub1_Toxic\n1,0\n2,0\n3,0\n4,0\n"), gold)


@pytest.mark.parametrize(("number", "official"), [(1, 0.3509), (2, 0.3661)])
def test_the_organisers_figures_for_germeval_2024(cli, real_data, number, official):
    run, folder = f"trial_submission_st{number}.tsv", real_data / "germeval2024"
    scores = json.loads(
        cli("score", folder / run, "--gold", folder / "germeval-trial-targets.json.gz", "--json").stdout
    )
    assert round(scores["official"], 4) == official
    cli("validate", folder / run, "--test", folder / "germeval-trial-test.jsonl.gz")
