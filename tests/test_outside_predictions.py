"""Reading the predictions that `import` takes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from hasoc_kit.core.examples import targets_of
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.predictions import Predictions
from hasoc_kit.core.targets import Target
from hasoc_kit.core.task import load_task
from hasoc_kit.submission import read_outside_predictions, write_probabilities, write_table
from hasoc_kit.util.errors import HasocError

TARGET = Target("A", ("NOT", "HOF"))
POSTS = Posts(["7", "08", "1129100000000000001"], ["a", "b", "c"], {"A": ["NOT", "HOF", "HOF"]}, source="train.csv")
FOLDS = np.array([1, 2, 1])
FILE = "id,NOT,HOF\n7,0.8,0.2\n08,0.25,0.75\n1129100000000000001,0.6,0.4\n"
EXPECTED = np.array([[0.8, 0.2], [0.25, 0.75], [0.6, 0.4]])
EXPORT = "id,text,label,fold\n7,a,NOT,1\n08,b,HOF,2\n1129100000000000001,c,HOF,1\n"
EXTENSIONS = ["csv", "tsv", "jsonl", "json", "xlsx", "txt"]
ODD_IDS = ["=1+1", "'=1+1", "-5", "007", "1e+5", 'a,"b"\tc']

pytestmark = pytest.mark.usefixtures("home")


def read(content, posts=POSTS, targets=(TARGET,)):
    Path("given.csv").write_text(content, encoding="utf-8")
    return read_outside_predictions(Path("given.csv"), targets, posts, FOLDS)


def export_with(*cells):
    return "".join(f"{line},{more}\n" for line, more in zip(EXPORT.splitlines(), cells, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        FILE,
        "\ufeffMy LLM\nhof;ID;Not\n0,4;1129100000000000001;0,6\n\n0,75; 08;0,25\n2e-1;7;0,8\n",
        FILE.replace("NOT,HOF", "prob_NOT,prob_HOF"),
        FILE.replace("NOT,HOF", "A:NOT,A:HOF"),
        export_with("NOT,HOF", "0.8,0.2", "0.25,0.75", "0.6,0.4"),
    ],
)
def test_probabilities_as_people_save_them(content):
    assert read(content) == pytest.approx(EXPECTED)


@pytest.mark.parametrize(
    "content",
    [
        "id,label\n08,hof\n7,NOT\n1129100000000000001, NOT\n",
        export_with("prediction", "NOT", "HOF", "NOT"),
        EXPORT.replace("c,HOF", "c,NOT"),
    ],
)
def test_a_hard_label_gets_most_of_the_probability(content):
    assert read(content) == pytest.approx(np.array([[0.9, 0.1], [0.1, 0.9], [0.9, 0.1]]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FILE.replace("7,0.8,0.2\n", ""), r"1 id of train.csv missing \(7\)"),
        ("id,NOT,HOF\n", "3 ids of train.csv missing"),
        (FILE + "9,1,0\n", "row 5: 1 id not in train.csv"),
        (FILE + "7,1,0\n", "rows 2, 5: 1 id repeated"),
        (FILE.replace("\n08", "\n8"), "row 3: .* dtype=str"),
        (FILE.replace("1129100000000000001", "1.1291E+18"), "row 4: .* scientific notation"),
        (FILE.replace("0.25", "nan"), "row 3: .* not a number"),
        (FILE.replace("0.25", ""), "row 3: .* empty"),
        (FILE.replace("0.8,0.2", "1.3,-0.3"), "row 2: .* softmax"),
        (FILE.replace("0.8,0.2", "80,20"), "row 2: .* by 100"),
        (FILE.replace("0.8,0.2", "0.8,0.7"), "row 2: .* add up to 1; found 1.5"),
        (FILE.replace("id,", "key,"), "no column of ids"),
        (FILE.partition("\n")[2], "no header"),
        (EXPORT.replace("b,HOF", "b,maybe"), "row 3: unknown label 'maybe'"),
        (EXPORT, "holds the gold labels"),
        ("".join(line.rpartition(",")[0] + "\n" for line in EXPORT.splitlines()), "holds the gold labels"),
        (export_with("score", "0.2", "0.7", "0.4"), "holds the gold labels"),
        (export_with("HOF", "0.2", "0.7", "0.4"), "no column NOT"),
        (export_with("pred", "NOT", "NOT", "NOT").replace("HOF,2", "HOF,1"), "row 3: the fold is '1' where .* has 2"),
    ],
)
def test_what_is_refused(content, message):
    with pytest.raises(HasocError, match=message):
        read(content)


@pytest.mark.parametrize("row", ["", "7,,\n"])
def test_a_post_that_the_subtask_does_not_apply_to_may_be_missing(row):
    posts = replace(POSTS, labels={"A": [None, "HOF", "HOF"]})
    assert read(FILE.replace("7,0.8,0.2\n", row), posts) == pytest.approx(np.array([[0.5, 0.5], *EXPECTED[1:]]))


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize(
    "targets",
    [
        [Target("A", ("-1", "1", "+", "@"))],
        [Target("A", ("text", "other"))],
        targets_of(load_task("germeval2024"), load_task("germeval2024").subtask("A")),
    ],
)
def test_written_probabilities_come_back(extension, targets):
    posts, path, random = Posts(ODD_IDS, ODD_IDS), Path(f"p.{extension}"), np.random.default_rng(0)
    blocks = [random.dirichlet([0.1] * len(each.labels), len(posts)) for each in targets]
    with write_probabilities(path) as write:
        for rows in ([4, 5], [0, 1, 2, 3]):
            part, pairs = posts.take(rows), zip(targets, blocks, strict=True)
            write((part, {each.column: Predictions(part.ids, each.labels, block[rows]) for each, block in pairs}))
    assert read_outside_predictions(path, targets, posts) == pytest.approx(np.hstack(blocks), abs=1e-12)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_written_table_keeps_its_ids(extension):
    path, folds = Path(f"folds.{extension}"), np.arange(1, 7)
    rows = [(post, "=a\r\nb", TARGET.labels[fold % 2], fold) for post, fold in zip(ODD_IDS, folds, strict=True)]
    write_table(path, ["id", "text", "label", "fold"], rows[::-1])
    assert read_outside_predictions(path, [TARGET], Posts(ODD_IDS, ODD_IDS), folds).argmax(1).tolist() == [1, 0] * 3
    if extension == "csv":
        assert path.read_text().endswith("'=1+1,\"'=a\nb\",HOF,1\n")
