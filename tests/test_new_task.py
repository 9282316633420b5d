"""`tasks new` on the case files and on real data. Invented layouts are in test_new_task_layouts.py."""

import csv
import re
import shlex
import tomllib
import zipfile
from collections import Counter

import pytest

from hasoc_kit.core.task import load_task
from hasoc_kit.data.store import load_split, stored
from hasoc_kit.util.workspace import Workspace


class Drafted:
    """A task drafted from some paths, with its data added by the command that `tasks new` advises."""

    def __init__(self, cli, home, paths, options):
        self.output = cli(
            "tasks", "new", "own", *(part for path in paths for part in ("--from", path)), *options
        ).stdout
        cli(*shlex.split(self.output.rpartition("Then: hasoc-kit ")[2]))
        self.workspace = Workspace(home)
        self.task, self.text = load_task("own", self.workspace), (home / "tasks/own.toml").read_text("utf-8")
        self.columns = [subtask.columns[0] for subtask in self.task.subtasks.values()]
        self.sizes = sorted((entry.split, entry.rows) for entry in stored(self.workspace))

    def posts(self, split="train", subtask=None, lang=None):
        return load_split(self.workspace, self.task, lang or self.task.languages[0], split, subtask)

    def each(self, field):
        return [getattr(subtask, field) for subtask in self.task.subtasks.values()]


@pytest.fixture
def draft(cli, home):
    return lambda *paths, options=(): Drafted(cli, home, paths, options)


def submit(cli, home, subtasks):
    """The rows of each run file that training and `predict` give, by its name. They have been validated."""
    for subtask in subtasks:
        cli("train", "--edition", "own", "--task", subtask, "--model", "linear", "--folds", 2)
    before = set(home.rglob("*"))
    cli("predict", "--edition", "own")
    written = [path for path in set(home.rglob("*")) - before if path.suffix in (".csv", ".tsv", ".txt")]
    for path in written:
        cli("validate", path, "--edition", "own")
    return {path.name: list(csv.reader(path.read_text("utf-8").splitlines())) for path in written}


def test_hasoc2021_hi(draft, cases):
    made = draft(cases / "tasks/hasoc2021_hi")
    assert (made.task.languages, made.task.columns.id, made.columns) == (("hi",), ("_id",), ["task_1", "task_2"])
    assert (made.each("neutral"), made.each("parent")) == (["NOT", "NONE"], [None, "A"])
    assert made.posts("test").ids[0] == "bb0000000000000000000000"


def test_hasoc2021_gold(draft, cases):
    assert draft(cases / "tasks/hasoc2021_gold").posts("test").labels == {"A": ["NOT", "HOF"] * 3}


def test_hasoc2022_mr(draft, cases):
    made = draft(cases / "tasks/hasoc2022_mr/train.csv")
    assert (made.columns, made.each("parent")) == (["subtask_a", "subtask_b", "subtask_c"], [None, "A", "B"])
    assert made.each("labels") == [("not offensive", "Offensive"), ("TIN", "UNT"), ("GRP", "IND")]


def test_hasoc2023(draft, cli, home, cases):
    (home / "sample.csv").write_text("S. No.,task_1\n201,HOF\n202,NOT\n")
    draft(cases / "tasks/hasoc2023", options=["--sample-submission", "sample.csv", "--lang", "brx"])
    header, *rows = submit(cli, home, "A")["submission.csv"]
    assert (header, [row[0] for row in rows]) == (["S. No.", "task_1"], list(map(str, range(201, 207))))


def test_hasoc2025(draft, cli, home, cases):
    header = ["Ids", "Sentiment", "Sarcasm", "Vulgar", "Abuse"]
    (home / "sample.csv").write_text(",".join(header) + "\nimage_100.jpg,Positive,Sarcastic,Vulgar,Abusive\n")
    paths = [cases / "tasks/hasoc2025" / name for name in ("train_repeated_id.csv", "test.csv")]
    made = draft(*paths, options=["--sample-submission", "sample.csv"])
    assert (made.task.columns.id, made.task.columns.text) == (("Ids",), ("OCR",))
    assert (made.columns, made.sizes) == ([*header[1:], "Target"], [("test", 6), ("train", 61)])
    assert "repeat an earlier row's id" in made.output
    assert (made.task.run_file.header, made.task.run_file.joint) == (tuple(header), True)


def test_germeval2021(draft, cli, home, cases):
    header = ["comment_id", "Sub1_Toxic", "Sub2_Engaging", "Sub3_FactClaiming"]
    with zipfile.ZipFile(home / "example.zip", "w") as archive:
        archive.writestr("answer.csv", ",".join(header) + "\n101,0,0,0\n")
    made = draft(cases / "tasks/germeval2021", options=["--sample-submission", "example.zip"])
    assert (made.columns, made.each("parent")) == (header[1:], [None] * 3)
    assert (made.task.run_file.name, made.task.run_file.joint, made.task.run_file.zip) == ("answer.csv", True, True)
    assert made.task.run_file.cells == ("id", "label:A", "label:B", "label:C")


def test_germeval2024(draft, home, cases):
    (home / "st1.tsv").write_text("id\tbin_maj\tbin_one\tbin_all\tmulti_maj\tdisagree_bin\nx1\t0\t1\t0\t0-Kein\t1\n")
    made = draft(cases / "tasks/germeval2024", options=["--sample-submission", "st1.tsv"])
    assert (made.columns, made.each("neutral")) == (["annotations.label"], ["0-Kein"])
    assert list(made.task.subtasks["A"].derived.values()) == ["most", "any", "all", "majority", "disagree"]
    assert [round(3 * shares[1]) for shares in made.posts().votes["A"]] == [0, 2] * 30


def test_germeval2026(draft, cases):
    assert draft(cases / "tasks/germeval2026").each("neutral") == ["nothing"]


def test_hateval(draft, cases):
    made = draft(cases / "tasks/hateval")
    assert (made.columns, made.each("labels")) == (["HS", "TR", "AG"], [("0", "1")] * 3)
    assert made.sizes == [("dev", 20), ("train", 60)]
    assert "'discredit' in 'AG' ('train_en.tsv', row 9) is a stray cell" in made.output
    assert [labels[7] for labels in made.posts().labels.values()] == ["1", "1", None]


def test_edos(draft, cases):
    made = draft(cases / "tasks/edos")
    assert made.sizes == [("dev", 8), ("test", 12), ("train", 40)]
    assert made.task.subtasks["B"].implies == {"1. threats": "sexist", "2. derogation": "sexist"}
    assert made.posts().labels["B"].count(None) == 20


def test_ichcl(draft, cases):
    posts = draft(cases / "tasks/ichcl").posts()
    assert (len(posts), len(set(posts.groups))) == (9, 3)
    assert posts.contexts[2] == "\n".join(posts.texts[:2])


def test_weighted_f1_and_the_lines_that_users_edit(draft, home, cases):
    made = draft(cases / "tasks/weighted_f1")
    assert (made.task.languages, made.each("neutral"), made.sizes) == (("ml",), ["Not_offensive"], [("train", 60)])
    assert "run_file" not in tomllib.loads(made.text)
    assert "# Guessed: The official metric" in made.text
    shown = made.text[made.text.index("# [run_file]") :].replace("# ", "")
    (home / "tasks/own.toml").write_text(
        made.text.replace('\nmetric = "macro_f1"\n', '\nmetric = "accuracy"\n') + shown
    )
    task = load_task("own", made.workspace)
    assert (task.metric, task.run_file.separator) == ("accuracy", "\t")


@pytest.mark.parametrize(("folder", "message"), [("spans", "is a span task"), ("own_probabilities", "Pass --text")])
def test_what_is_no_task_of_posts_is_refused(cli, home, cases, folder, message):
    assert message in cli("tasks", "new", "own", "--from", cases / "tasks" / folder, code=1).stderr
    assert not (home / "tasks").exists()


def test_case_23_a_json_array(draft, cases):
    assert draft(cases / "reading/array_train.json").posts().labels["A"] == ["0", "1"] * 6


def test_case_26_the_script_tells_the_language(draft, home, cases):
    (home / "posts.csv").write_bytes((cases / "reading/chinese.csv").read_bytes())
    assert draft("posts.csv").task.languages == ("zh",)


def test_case_27_a_split_column(draft, cases):
    made = draft(cases / "reading/split_column.csv")
    assert (made.sizes, made.each("neutral")) == ([("dev", 4), ("test", 8), ("train", 28)], ["not rude"])


def test_case_28_a_placeholder_is_no_class(draft, cases):
    made = draft(cases / "reading/toy_train.csv", cases / "reading/hidden_test.csv")
    assert (made.each("labels"), made.posts("test").labels) == ([("0", "1")], {})


def test_case_29_a_rare_class_stays(draft, cases):
    made = draft(cases / "reading/rare_class.csv")
    assert Counter(made.posts().labels["A"]) == {"food": 20, "weather": 20, "travel": 1}
    assert "very few posts: 'travel' (1)" in made.output


def test_case_30_fractions_are_shares(draft, cases):
    made = draft(cases / "reading/soft_labels.csv")
    assert made.each("labels") == [("0", "1")]
    assert sum(0 < shares[1] < 1 for shares in made.posts().votes["A"]) == 8


def test_a_built_in_name_needs_replace(cli, home, cases):
    command = ("tasks", "new", "edos", "--from", cases / "tasks/edos")
    assert "--replace" in cli(*command, code=1).stderr
    cli(*command, "--replace", "--metric", "weighted_f1")
    assert load_task("edos", Workspace(home)).metric == "weighted_f1"


# Each set's languages, its subtasks' neutral labels and parents, and the number of posts in each stored split.
REAL = {
    "cold": ("zh", ["0"], "-", [3215, 3216]),
    "davidson": ("en", ["2"], "-", [24783]),
    "edos": ("en", ["not sexist", None, None], "-AB", [2000, 4000, 14000]),
    "germeval2018": ("de", ["OTHER", "OTHER"], "-A", [3532, 5009]),
    "germeval2021": ("de", ["0"] * 3, "---", [944, 3244]),
    "germeval2024": ("de", ["0-Kein"] * 2, "--", [1986, 5998]),
    "germeval2025": ("de", ["FALSE", "nothing", "FALSE"], "---", [2982, 3194, 3335, 6840, 7454, 7783]),
    "germeval2026": ("de", ["FALSE", "nothing"], "--", [3263, 16431]),
    "hasoc2019": ("de en hi", ["NOT", "NONE", "NONE"], "-AA", [850, 1153, 1318, 3819, 4665, 5852]),
    "hasoc2020": ("de en", ["NOT", "NONE"], "-A", [526, 814, 2373, 3708]),
    "ichcl2021": ("en", ["NONE"], "-", [2092, 2819]),
    "mold2": ("mr", ["not offensive", None, None], "-AB", [510, 3103]),
    "olid": ("en", ["NOT", None, None], "-AB", [213, 240, 860, 13240]),
    "stormfront": ("en", ["noHate"], "-", [478, 10466]),
    "trec": ("en", [None, None], "-A", [500, 5452]),
}


@pytest.mark.parametrize("name", REAL)
def test_real_data(cli, home, real_data, name):
    output = cli("tasks", "new", "own", "--from", real_data / name).stdout
    task = load_task("own", Workspace(home))
    sizes = {int(size.replace(",", "")) for size in re.findall(r" (?:train|dev|test) +([\d,]+) ", output)}
    neutrals, parents = zip(*((each.neutral, each.parent or "-") for each in task.subtasks.values()), strict=True)
    assert (" ".join(sorted(task.languages)), list(neutrals), "".join(parents), sorted(sizes)) == REAL[name]
