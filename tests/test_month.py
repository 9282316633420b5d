"""An entrant's month: a dev split, models together, several languages, outside predictions, and DataFrames."""

import csv
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hasoc_kit

TRAIN = ("train", "--model=linear", "--folds=3")
LINEAR = "hasoc2020-en-A-linear"


@pytest.fixture
def splits(cli, home, sample, write_posts):
    """The English sample as train and dev in the workspace, and as a test file beside it."""
    posts = sample()
    parts = {"train": posts.take(range(160)), "dev": posts.take(range(160, len(posts))), "test": sample("en", "test")}
    for name, part in parts.items():
        write_posts(home / f"{name}.csv", part)
    cli("data", "add", "train.csv", "dev.csv", "--edition=hasoc2020", "--lang=en")
    return parts


def add_test(cli):
    cli("data", "add", "test.csv", "--edition=hasoc2020", "--lang=en")


def results():
    return hasoc_kit.results().set_index("run")


def oracle(path, posts):
    """Predictions that are always right."""
    hof = (np.array(posts.labels["A"]) == "HOF") * 0.8 + 0.1
    pd.DataFrame({"id": posts.ids, "HOF": hof, "NOT": 1 - hof})[::-1].to_csv(path, index=False)
    return path


def test_the_dev_score_is_shown_and_a_run_that_learnt_dev_is_preferred(splits, cli):
    assert "dev: macro-F1" in cli(*TRAIN).stdout
    right = np.array(hasoc_kit.load(LINEAR).predict(splits["dev"].texts)) == splits["dev"].labels["A"]
    cli("predict", LINEAR, "--input=dev.csv", "--output=on_dev.csv")
    scored = json.loads(cli("score", "on_dev.csv", "--gold=dev.csv", "--edition=hasoc2020", "--json").stdout)
    assert (results().dev_official[LINEAR], scored["accuracy"]) == (scored["official"], right.mean())
    cli(*TRAIN, "--with-dev", "--set=c=0.001", "--name=both")
    assert (
        "Taking the folds of both"
        in cli(
            *TRAIN, "--train=train.csv", "--train=dev.csv", "--set=c=0.001", "--edition=hasoc2020", "--lang=en"
        ).stderr
    )
    both = results().loc["both"]
    assert (both["flags"], np.isnan(both.dev_official)) == (["saw-dev"], True)
    add_test(cli)
    said = cli("predict").stderr
    assert "Using both" in said and "It learnt the dev posts too" in said
    plain, with_dev = (hasoc_kit.load(name).run for name in (LINEAR, "both"))
    assert (with_dev.arrays["folds"][:160] == plain.arrays["folds"]).all()
    assert hasoc_kit.ensemble([plain, with_dev]).record.data == with_dev.record.data


def test_dev_posts_that_were_learnt_by_another_route_are_a_leak(splits, cli, sample, write_posts):
    cli(
        *TRAIN, "--train", write_posts(Path("mixed.csv"), sample().take(range(220))), "--edition=hasoc2020", "--lang=en"
    )
    add_test(cli)
    assert "learnt 60 of the 81 dev posts" in cli("predict", code=1).stderr


def test_a_dev_split_that_comes_later_is_scored_and_replacing_it_outdates_what_learnt_it(
    splits, cli, sample, write_posts
):
    cli(*TRAIN), cli(*TRAIN, "--with-dev", "--name=both")
    before = results().dev_official[LINEAR]
    write_posts(Path("dev.csv"), splits["dev"].take(range(40)))
    cli("data", "add", "dev.csv", "--edition=hasoc2020", "--lang=en", "--replace")
    assert results().dev_official[LINEAR] != before
    assert results()["flags"].to_dict() == {LINEAR: [], "both": ["stale", "saw-dev"]}


def test_models_together_are_trained_apart_and_named_as_both(cli):
    common = ("train", "--edition=sample", "--lang=en", "--folds=2", "--model=topk+linear")
    cli(*common, "--set=epochs=1", "--set=linear.balance=0.5")
    table = results()
    assert table.model.to_dict() == {f"sample-en-A-{model}": model for model in ("topk", "linear", "topk+linear")}
    assert "(model:linear|recipe:default|balance=0.5|seed:0)" in table.signature["sample-en-A-topk+linear"]
    assert table.variant["sample-en-A-topk"] == "epochs=1"
    assert "--model topk+linear" in cli("train", "--edition=sample", "--lang=en", "--set=wide=0.5", code=1).stderr


def test_one_model_learns_several_languages_and_labels_another(cli):
    common = (*TRAIN, "--edition=sample")
    assert cli(*common, "--lang=de,en").stderr.count("Training linear") == 1
    cli(*common, "--lang=de", "--name=german")
    both, german = (hasoc_kit.load(name).run for name in ("sample-de-A-linear", "german"))
    assert (both.oof.ids, both.record.fold_hash) == (german.oof.ids, german.record.fold_hash)
    assert both.record.key == hasoc_kit.load("sample-en-A-linear").run.record.key
    assert "langs:en+de" in both.signature
    assert "sample_submission_EN_A.csv" in cli("predict", "german", "--lang=en").stdout
    cli("validate", "submissions/sample_submission_EN_A.csv", "--edition=sample")
    assert results().test_macro_f1.isna().all()  # the English posts are no test of the German run


def test_outside_predictions_go_round_from_folds_to_the_submission(splits, cli):
    cli("folds", "--task=A", "--folds=3", "--output=folds.csv")
    cli(*TRAIN)
    exported = pd.read_csv("folds.csv", dtype={"id": str})
    assert list(exported) == ["id", "text", "label", "fold"]
    assert exported.fold.tolist() == (hasoc_kit.load(LINEAR).run.arrays["folds"] + 1).tolist()
    cli("import", "llm", "--task=A", "--folds=3", "--oof", oracle("oof.csv", splits["train"]))
    assert results().loc["llm", ["cv_macro_f1", "flags"]].tolist() == [1.0, ["imported"]]
    assert "llm is better" in cli("compare", LINEAR, "llm").stdout
    cli("ensemble", LINEAR, "llm", "--name=mix")
    cli("report")
    add_test(cli)
    assert f"Using {LINEAR}" in cli("predict").stderr
    assert "import llm --task A --test" in cli("predict", "mix", code=1).stderr
    cli("import", "llm", "--task=A", "--test", oracle("p.csv", splits["test"]))
    cli("predict", "mix")
    assert results().test_macro_f1["mix"] == 1
    Path("new.txt").write_text("a new post\n")
    assert f"Using {LINEAR}" in cli("predict", "--input=new.txt").stderr
    assert "imported" in cli("explain", "llm", "a post", code=1).stderr


def test_auto_learns_dev_and_uses_test_predictions_that_came_before_their_posts(splits, cli):
    cli("import", "llm", "--oof", oracle("oof.csv", splits["train"]), "--test", oracle("p.csv", splits["test"]))
    add_test(cli)
    cli("auto", "--budget=0.01s")
    run = results().loc["hasoc2020-en-A-auto"]
    assert (run.test_macro_f1, "imported" in run["flags"]) == (1, True)
    assert results()["flags"]["hasoc2020-en-B-auto"] == ["saw-dev"]
    cli("validate", *Path("submissions").glob("*.csv"), "--strict")


def test_with_dev_predictions_alone_a_run_is_combined_on_dev(splits, cli):
    cli(*TRAIN)
    cli("import", "llm", "--dev", oracle("on_dev.csv", splits["dev"]))
    assert results().dev_official["llm"] == 1
    mix = hasoc_kit.ensemble([LINEAR, "llm"])
    assert (mix.oof.ids, mix.cv_macro_f1) == (splits["dev"].ids, 1)
    assert hasoc_kit.compare("llm", LINEAR).difference == pytest.approx(1 - results().dev_official[LINEAR])


def test_wrong_outside_predictions_store_nothing(splits, cli, home):
    add_test(cli)
    oof, short = oracle("oof.csv", splits["train"]), oracle("short.csv", splits["test"].take(range(9)))
    cli("import", "llm", "--oof", oof, "--test", short, code=1)
    assert "--oof or --dev" in cli("import", "llm", "--test", oracle("p.csv", splits["test"]), code=1).stderr
    assert not list(home.glob("runs/*"))


def test_two_run_files_are_compared_against_gold(splits, cli):
    add_test(cli)
    for name, c in (("good", 2), ("poor", 1e-9)):
        cli(*TRAIN, "--name", name, f"--set=c={c}", "--set=balance=0")
        cli("predict", name, "--output", f"{name}.csv")
    found = json.loads(
        cli("compare", "good.csv", "poor.csv", "--gold=test.csv", "--edition=hasoc2020", "--json").stdout
    )
    assert found["difference"] == pytest.approx(results().test_macro_f1["good"] - results().test_macro_f1["poor"])


def test_dataframes_go_in_and_come_out_and_a_loaded_model_pickles(home, sample):
    posts = sample()
    frame = pd.DataFrame({"Text": posts.texts, "label": posts.labels["A"]}, index=range(500, 500 + len(posts)))
    run = hasoc_kit.train("A", "en", model="linear", folds=2, train=frame)
    model, found = hasoc_kit.load(run), hasoc_kit.predict(run, frame)
    assert found.label.tolist() == model.predict(frame) == model.predict(posts.texts)
    assert (list(found), found.index.equals(frame.index)) == (["label", "NOT", "HOF"], True)
    with pytest.raises(hasoc_kit.HasocError, match="no column of texts"):
        model.predict(frame[["label"]])
    pickled = pickle.dumps(model)
    shutil.rmtree(home / "runs")
    assert pickle.loads(pickled).predict(frame) == found.label.tolist()


def test_a_class_that_some_folds_lack_is_named(cli, cases):
    cli("tasks", "new", "rare", "--from", cases / "reading/rare_class.csv", "--lang=en")
    cli("data", "add", cases / "reading/rare_class.csv", "--edition=rare")
    assert "Some folds have no post of the class" in cli("train", "--model=linear").stderr


def test_a_task_named_by_its_path_trains_in_its_own_language(cli, cases):
    cli(*TRAIN, "--edition", cases / "reading/spanish.toml", "--train", cases / "reading/toy_train.csv")
    assert results().lang.tolist() == ["es"]


def test_the_probabilities_of_an_llm_score_as_they_should(cli, cases):
    cli("data", "add", cases / "tasks/hasoc2023")
    cli("import", "llm", "--oof", cases / "tasks/own_probabilities/llm_oof.csv")
    cli("train", "--model=linear", "--name=ours")
    assert hasoc_kit.ensemble(["llm", "ours"]).cv_macro_f1 == results().cv_macro_f1["llm"] == 1
    cli("compare", "llm", "ours")
    cli("predict")
    (path,) = Path("submissions").glob("*.csv")
    assert [row["S. No."] for row in csv.DictReader(path.open())] == [str(number) for number in range(201, 207)]


def test_an_ensemble_joins_dev_predictions_and_replaced_dev_posts_are_not_lined_up(splits, cli, write_posts):
    cli(*TRAIN)
    Path("runs", LINEAR, "dev.safetensors").write_text("damaged")
    cli("ensemble", LINEAR, "--name=mix")
    cli("import", "llm", "--dev", oracle("on_dev.csv", splits["dev"]))
    assert hasoc_kit.ensemble(["mix", "llm"]).oof.ids == splits["dev"].ids
    write_posts(Path("dev.csv"), splits["dev"].take(reversed(range(len(splits["dev"])))))
    cli("data", "add", "dev.csv", "--edition=hasoc2020", "--lang=en", "--replace")
    assert "other dev posts" in cli("compare", LINEAR, "llm", code=1).stderr


def test_a_member_that_leaked_dev_posts_keeps_an_ensemble_on_dev_from_being_chosen(splits, cli, sample, write_posts):
    mixed = write_posts(Path("mixed.csv"), sample().take(range(220)))
    cli(*TRAIN, "--train", mixed, "--edition=hasoc2020", "--lang=en")
    cli("import", "llm", "--dev", oracle("on_dev.csv", splits["dev"]))
    assert "mix learnt 60 of the 81 dev posts" in cli("ensemble", LINEAR, "llm", "--name=mix").stderr


def test_an_imported_run_is_chosen_only_for_the_posts_that_it_has_predictions_for(splits, cli):
    early = oracle("short.csv", splits["test"].take(range(9)))
    cli("import", "llm", "--oof", oracle("oof.csv", splits["train"]), "--test", early)
    cli(*TRAIN)
    add_test(cli)
    said = cli("predict").stderr
    assert f"Using {LINEAR}" in said and "hasoc-kit import --test" in said
    cli("import", "llm", "--test", oracle("p.csv", splits["test"]))
    assert "Using llm" in cli("predict", "--input=test.csv").stderr
    cli(*TRAIN, "--with-dev")
    assert "llm scores higher" in cli("predict").stderr
