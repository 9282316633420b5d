"""`tasks new` on look-alikes of the layouts that shared tasks use. All text and labels are invented."""

import json
import random

import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
from test_new_task import draft, submit  # noqa: F401

from hasoc_kit.data.drafting import Given, new_task
from hasoc_kit.data.drafting.classes import classes_of, neutral_of
from hasoc_kit.data.drafting.languages import language_of_posts
from hasoc_kit.util.workspace import Workspace

# ruff: noqa: F811

WORDS = ["kettle", "meadow", "teapot", "button", "saddle", "window", "lantern", "pebble", "river", "violin", "cloud"]


def texts(count=24, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.sample(WORDS, 6)) + [", so", "", " - ok; well"][at % 3] for at in range(count)]


def table(count=24, seed=0, **columns):
    """A list is repeated to fill its column; "ids" and "texts" stand for such columns."""
    made = {"ids": list(range(100 * seed + 1, 100 * seed + count + 1)), "texts": texts(count, seed)}
    return pd.DataFrame({k: made[v] if isinstance(v, str) else (v * count)[:count] for k, v in columns.items()})


@pytest.fixture
def save(home):
    def save(frame, name, **options):
        path = home / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        frame.to_csv(path, **{"index": False, "sep": "\t" if name.endswith((".tsv", ".txt")) else ","} | options)
        return path

    return save


def test_kaggle_has_a_probability_for_each_of_several_labels(draft, save):
    flags = {"toxic": [0, 1, 1, 0], "obscene": [0, 1, 0, 0, 0, 1], "identity_attack": [1, 0, 0]}
    save(table(id="ids", comment_text="texts", **flags), "train.csv")
    save(table(6, 1, id="ids", comment_text="texts"), "test.csv")
    save(table(6, 1, id="ids", **{name: [0.5] for name in flags}), "sample_submission.csv")
    save(table(6, 1, id="ids", **{name: [-1, 0, 1] for name in flags}), "test_labels.csv")
    made = draft("in")
    run_file = made.task.run_file
    assert (made.columns, made.each("metric")) == (list(flags), ["jensen_shannon"] * 3)
    assert (run_file.name, run_file.joint) == ("submission.csv", True)
    assert run_file.cells == ("id", "share:A:1", "share:B:1", "share:C:1")
    assert made.posts("test").labels == dict.fromkeys("ABC", [None, "0", "1"] * 2)


def test_exist_has_votes_in_an_object_keyed_by_id(draft, home):
    def post(at, text):
        sexist = ["YES"] * (at % 4) + ["NO"] * (3 - at % 4)
        intent = [{"NO": "-", "YES": ["DIRECT", "REPORTED"][at % 2]}[vote] for vote in sexist]
        people = {"annotators": ["Annotator_1", "Annotator_2", "Annotator_3"], "gender_annotators": ["F", "F", "M"]}
        about = {"lang": ["en", "es"][at % 2], "number_annotators": 3, "split": ["TRAIN_EN", "TRAIN_ES"][at % 2]}
        about["labels_task3"] = [["-"] if vote == "NO" else ["STEREOTYPE", "VIOLENCE"] for vote in sexist]
        return {"id_EXIST": str(at), "tweet": text, **people, "labels_task1": sexist, "labels_task2": intent, **about}

    (home / "training.json").write_text(json.dumps({at: post(at, text) for at, text in enumerate(texts())}, indent=1))
    (home / "task1_hard.json").write_text(json.dumps([{"test_case": "EXIST", "id": "9", "value": "YES"}]))
    made = draft("training.json", options=["--sample-submission", "task1_hard.json"])
    assert (made.each("labels"), made.each("votes")) == ([("NO", "YES"), ("DIRECT", "REPORTED")], [True, True])
    assert (made.task.languages, made.sizes) == (("mul",), [("train", 24)])
    run_file = made.task.run_file
    assert (run_file.name, run_file.syntax) == ("task{n}_hard.json", "json")
    assert run_file.cells == ("fixed:EXIST", "id", "label")


def test_blp_has_a_file_for_each_subtask_with_the_same_column(draft, cli, home, save):
    for name, labels in (("1A", ["None", "Abusive", "Profane"]), ("1B", ["None", "Individual", "Society"])):
        save(table(id="ids", text="texts", label=labels), f"subtask_{name}_train.tsv")
        save(table(6, 1, id="ids", text="texts", label=labels), f"subtask_{name}_dev.tsv")
    (home / "subtask_1A.tsv").write_text("id\tlabel\tmodel\n1\tAbusive\tbaseline\n")
    made = draft("in", options=["--sample-submission", "subtask_1A.tsv"])
    assert made.each("labels") == [("None", "Abusive", "Profane"), ("None", "Individual", "Society")]
    assert (made.task.run_file.name, made.task.run_file.cells[2]) == ("subtask_1{subtask}.tsv", "fixed:baseline")
    cli("data", "add", save(table(5, 2, id="ids", text="texts"), "subtask_1B_test.tsv"), "--edition", "own")
    assert (len(made.posts("test", "B")), list(made.posts("dev", "B").labels)) == (5, ["B"])


def test_dravidian_files_have_no_header_and_a_test_file_of_texts(draft, save):
    labels = ["Not_offensive", "not-Tamil", "Offensive_Untargetede"]
    for lang in ("tamil", "kannada"):
        save(table(text="texts", label=labels, empty=[""]), f"{lang}_offensive_full_train.csv", sep="\t", header=False)
        save(table(6, 1, text="texts"), f"{lang}_offensive_full_test.csv", sep="\t", header=False)
    made = draft("in")
    assert (made.task.languages, made.each("neutral")) == (("kn", "ta"), ["Not_offensive"])
    assert (made.posts().texts, made.posts("test", lang="ta").texts) == (texts(), texts(6, 1))


def test_a_headerless_test_file_goes_with_a_training_file_that_has_a_header(draft, save):
    labels = {"hs": [0, 1], "stereotype": [0, 0, 1]}
    save(table(id="ids", text="texts", **labels), "dev_train.tsv")
    save(table(6, 1, id="ids", text="texts", **labels), "reference_test.tsv", header=False)
    posts = draft("in").posts("test")
    assert (posts.ids[0], posts.labels) == ("101", {"A": list("010101"), "B": list("001001")})


def test_a_placeholder_in_some_test_rows_is_no_class(draft, save):
    save(table(text="texts", label=[0, 1]), "train.csv")
    save(table(6, 1, text="texts", label=[0, 1, -1]), "test.csv")
    assert draft("in").posts("test").labels["A"] == ["0", "1", None] * 2


def test_semicolons_in_texts_that_are_not_quoted(draft, home):
    posts = [text.replace(";", ",") for text in texts()[:-1]] + ["so; it goes on"]
    (home / "train.csv").write_text(
        "".join(f"{text};{['Hope', 'Non_hope'][at % 2]};\n" for at, text in enumerate(posts))
    )
    assert draft("train.csv").posts().texts == posts


def test_bookkeeping_columns_are_no_subtasks(draft, save):
    frame = table(text="texts", Annotator1=[0, 1], Annotator2=[1, 1, 0], label=[0, 1], is_test=[0, 1], round=[1, 2])
    assert draft(save(frame, "train.csv")).columns == ["label"]


def test_a_title_and_other_separators_change_nothing(draft, home):
    rows = table(Nr="ids", Beitrag=[f"{text}, ja, ja" for text in texts()], Urteil=["gut", "böse"])
    (home / "train.csv").write_text("Export\nQuelle:;Forum\n\n" + rows.to_csv(sep=";", index=False), "cp1252")
    made = draft("train.csv")
    assert (made.task.columns.id, made.each("labels"), made.sizes) == (("Nr",), [("böse", "gut")], [("train", 24)])


def test_the_hub_serves_shards_whose_metadata_names_the_classes(draft, home):
    about = json.dumps({"info": {"features": {"label": {"names": ["hatespeech", "normal", "offensive"]}}}})
    for seed, name in enumerate(["train-00000-of-00002", "train-00001-of-00002", "validation-00000-of-00001"]):
        shard = pyarrow.Table.from_pandas(table(12, seed, text="texts", label=[0, 1, 2]))
        pyarrow.parquet.write_table(shard.replace_schema_metadata({"huggingface": about}), home / f"{name}.parquet")
    made = draft(*sorted(home.glob("*.parquet")))
    assert (made.each("neutral"), made.each("hateful")) == (["1"], [("0", "2")])
    assert made.sizes == [("dev", 12), ("train", 24)]


def test_a_column_that_spells_out_the_labels_is_no_subtask(draft, save):
    made = draft(save(table(text="texts", label=[0, 1], label_text=["toxic", "not toxic"]), "train.csv"))
    assert (made.columns, made.each("neutral")) == (["label"], ["1"])


def test_a_folder_for_each_subtask(draft, save):
    for seed, name in enumerate(["hate/train.csv", "hate/test.csv", "irony/train.csv", "irony/test.csv"]):
        save(table(12 + seed, seed, text="texts", label=[0, 1]), name)
    made = draft("in")
    assert [len(made.posts(split, subtask)) for subtask in "AB" for split in ("train", "test")] == [12, 13, 14, 15]


def test_evalita_fills_the_lower_levels_with_zeros(draft, cli, home, save):
    labels = {"misogynous": [0, 1, 1], "misogyny_category": ["0", "discredit", "stereotype"]}
    save(
        table(id="ids", text="texts", **labels, target=["0", "active", "active", "0", "passive", "passive"]),
        "train.tsv",
    )
    save(table(6, 1, id="ids", text="texts"), "test.tsv")
    (home / "teamname.run1.txt").write_text("101\t0\t0\t0\n102\t1\tdiscredit\tactive\n")
    made = draft("in", options=["--sample-submission", "teamname.run1.txt"])
    assert (made.each("neutral"), made.each("parent")) == (["0"] * 3, [None, "A", "A"])
    run_file = made.task.run_file
    assert (run_file.name, run_file.header, run_file.joint) == ("{team}.run{number}.txt", (), True)


def test_iberlef_comments_come_with_threads_context_and_metadata(draft, save):
    about = {"comment_id": "ids", "thread_id": ["a", "b", "c"], "topic": ["x", "y"], "media": ["p", "p", "q"]}
    about |= {"parent_text": texts(3, 9), "comment": "texts"}
    save(table(**about, toxicity=[0, 1, 1, 0], toxicity_level=[0, 1, 2, 0], mockery=["sí", "no", "no"]), "train.csv")
    save(table(6, 1, **about), "test.csv")
    made = draft("in")
    columns = made.task.columns
    assert (columns.text, columns.context, columns.group) == (("comment",), ("parent_text",), ("thread_id",))
    assert made.columns == ["toxicity", "toxicity_level", "mockery"]
    assert "Not taken for labels: 'topic', 'media'" in made.output


def test_options_name_the_columns(draft, save):
    frame = table(n="ids", k=list(range(50, 74)), a="texts", b=texts(24, 5), g=["x", "y", "z"], y=["none", "p", "q"])
    options = [
        "--text",
        "b",
        "--context",
        "a",
        "--id",
        "k",
        "--group",
        "g",
        "--label",
        "y",
        "--filler",
        "none",
        "--neutral",
        "q",
        "--lang",
        "es,en",
    ]
    made = draft(save(frame, "train_es.csv"), options=options)
    posts = made.posts()
    assert (posts.ids[0], posts.texts, posts.contexts, len(set(posts.groups))) == ("50", texts(24, 5), texts(), 3)
    assert (made.each("labels"), posts.labels["A"][:2]) == ([("q", "p")], [None, "p"])


def test_each_tag_of_a_list_is_a_subtask(draft, home):
    table(text="texts", labels=[[], ["insult"], ["threat", "insult"]]).to_json(home / "train.json", orient="records")
    labels = draft("train.json").posts().labels
    assert (labels["A"][:3], labels["B"][:3]) == (["not insult", "insult", "insult"], ["not threat"] * 2 + ["threat"])


@pytest.mark.parametrize("cells", [["0,0,1", "1,1,1", "0,0"], ["[0, 0, 1]", "[1, 1, 1]", "[0, 0]"]])
def test_votes_in_a_csv_cell(draft, save, cells):
    votes = draft(save(table(text="texts", annotations=cells), "train.csv")).posts().votes["A"]
    assert [round(shares[1], 2) for shares in votes[:3]] == [0.33, 1, 0]


def test_one_sample_serves_every_subtask_and_gives_the_spelling(draft, cli, home, save):
    about = {"tweet_id": list(range(900, 924)), "text": "texts", "ID": "ids"}
    save(table(**about, task1=["NOT", "HOF", "HOF"], task2=["NONE", "HATE", "PRFN"]), "train.csv")
    save(table(6, 1, **about), "test.csv")
    (home / "submission_A.csv").write_text("tweet_id,task1,ID\n900,not,101\n")
    draft("in", options=["--sample-submission", "submission_A.csv"])
    written = submit(cli, home, "AB")
    assert [written[f"submission_{letter}.csv"][0][1] for letter in "AB"] == ["task1", "task2"]
    assert written["submission_A.csv"][1] in (["900", "not", "101"], ["900", "hof", "101"])


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("NOT\nHOF\nNOT\n", {"header": (), "cells": ("label",), "ordered": True}),
        ("101,NOT\n102,NOT\n", {"header": (), "cells": ("id", "label"), "ordered": False}),
        ("Id;Predicted\n", {"header": ("Id", "Predicted"), "cells": ("id", "label"), "separator": ";"}),
        ("id,HOF,NOT\n101,0.5,0.5\n", {"cells": ("id", "share:A:1", "share:A:0")}),
        ("id,prediction\n101,0.3\n", {"cells": ("id", "share:A:1")}),
        ("id,label\n101,?\n", {"cells": ("id", "label")}),
        ('{"index": 101, "prediction": "HOF"}\n', {"header": ("index", "prediction"), "syntax": "jsonl"}),
    ],
)
def test_forms_of_sample_submissions(draft, home, save, sample, expected):
    (home / "answer.txt").write_text(sample)
    path = save(table(id="ids", text="texts", label=["NOT", "HOF"]), "train.csv")
    run_file = draft(path, options=["--sample-submission", "answer.txt"]).task.run_file
    assert {name: getattr(run_file, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"a": "texts", "b": texts(24, 5), "label": [0, 1]}, [], "Pass --text COLUMN, choosing from 'a', 'b'"),
        ({"description": "texts", "tweet_body": texts(24, 5), "label": [0, 1]}, [], "Pass --text COLUMN"),
        ({"image": [f"{n}.png" for n in range(24)], "label": [0, 1]}, [], "is an image task"),
        ({"text": "texts", "start": "ids", "end": "ids"}, [], "is a span task"),
        ({"text": "texts", "tags": ["['O', 'B-HATE']", "['O', 'O']"]}, [], "is a span task"),
        ({"word": WORDS, "tag": ["O", "O", "B-HATE", "I-HATE"]}, [], "is a span task"),
        ({"text": "texts", "offensiveness_score": [n / 7 - 1 for n in range(24)]}, [], "regression"),
        ({"id": "ids", "text": "texts"}, [], "has no labels"),
        ({"text": "texts", "label": [0, 1]}, ["--id", "nr"], "no column 'nr'. Pass --id with one of 'text', 'label'"),
        ({"text": "texts", "label": [0, 1]}, ["--neutral", "no"], "Pass --neutral with one of '0', '1'"),
    ],
)
def test_what_cannot_be_inferred_names_its_cause(cli, save, columns, options, message):
    path = save(table(**columns), "train.csv")
    assert message in cli("tasks", "new", "own", "--from", path, *options, code=1).stderr


def test_a_folder_of_images_is_refused(cli, home):
    (home / "memes").mkdir()
    (home / "memes/1.png").write_bytes(b"")
    assert "image task" in cli("tasks", "new", "own", "--from", "memes", code=1).stderr


def test_a_user_who_can_be_asked_is_asked(home, save):
    path = save(table(a="texts", b=texts(24, 5), label=[0, 1]), "train.csv")
    made = new_task(Workspace(home), "own", [path], Given(), ask=lambda problem, choices: choices[-1])
    assert made.task.columns.text == ("b",)


@pytest.mark.parametrize(
    ("common", "rare", "is_stray"),
    [
        (["0", "1"], "2", False),
        (["0", "1"], "11", True),
        (["TRUE", "FALSE"], "maybe", True),
        (["OFFENSE", "OTHER"], "OFFENCE", True),
        (["OFFENSE", "OTHER"], "1234", True),
        (["OFFENSE", "OTHER"], "the rest of a post that was cut", True),
        (["appropriate", "rude"], "inappropriate", False),
        (["level 1", "level 2"], "level 3", False),
    ],
)
def test_a_stray_cell_is_told_from_a_rare_class(common, rare, is_stray):
    classes = classes_of([*common * 30, rare])
    assert (classes.strays, rare in classes.counts) == ([rare] * is_stray, not is_stray)


def test_spellings_of_a_label_are_one_class():
    assert classes_of(["Non-Vulgar", "Non-Vulgar", "non vulgar", "Vulgar"]).counts == {"Non-Vulgar": 3, "Vulgar": 1}
    assert list(classes_of(["1.0", "-1", "1", "10", "2"]).counts) == ["-1", "1", "2", "10"]


@pytest.mark.parametrize(
    ("column", "labels", "neutral"),
    [
        ("label", ["CAG", "NAG", "OAG"], "NAG"),
        ("label", ["Hope_speech", "Non_hope_speech", "not-English"], "Non_hope_speech"),
        ("label", ["Homophobic", "Non-anti-LGBT+ content", "Transphobic"], "Non-anti-LGBT+ content"),
        ("label", ["Misandry", "None-of-the-above", "Xenophobia"], "None-of-the-above"),
        ("label", ["NO", "NOE", "OFG", "OFP"], "NO"),
        ("label", ["group", "individual", "other"], None),
        ("label", ["0", "1", "2"], None),
        ("not_toxic", ["0", "1"], "1"),
        ("not_toxic", ["False", "True"], "True"),
    ],
)
def test_the_neutral_label(column, labels, neutral):
    assert neutral_of(labels, column, {}) == neutral


@pytest.mark.parametrize(
    ("post", "code"),
    [
        ("el río y los árboles", "es"),
        ("il fiume non è lontano", "it"),
        ("आज पाऊस आहे आणि थंडी", "mr"),
        ("আজি বৰষুণ আৰু জাৰ", "as"),
        ("今日は雨が降っています", "ja"),
        ("@user இன்று மழை ok", "ta"),
        ("kettle meadow", None),
    ],
)
def test_the_language_of_posts(post, code):
    assert language_of_posts([post]) == code
