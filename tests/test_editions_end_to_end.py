"""Each edition from `data add FOLDER` through `auto` to files that validate."""

import csv
import json
from pathlib import Path

import pytest

import hasoc_kit


def submit(cli, folder, *options):
    cli("data", "add", folder)
    cli("auto", "--budget=0.01s", *options)
    files = [path for path in Path("submissions").iterdir() if path.suffix != ".json"]
    assert json.loads(cli("validate", *files, "--json").stdout)["valid"]
    return sorted(path.name for path in files)


def rows_of(name, **options):
    return list(csv.DictReader(Path("submissions", name).read_text(encoding="utf-8").splitlines(), **options))


@pytest.mark.parametrize("folder", ["edos", "germeval2021", "germeval2024", "germeval2025", "ichcl2021", "mold2"])
def test_real_files(folder, real_data, cli):
    submit(cli, real_data / folder, "--folds=2")
    table = hasoc_kit.results(model="ensemble")
    assert all("saw-test" not in flags for flags in table["flags"])
    assert (table.cv_macro_f1 > (0.15 if folder == "edos" else 0.3)).all()


def test_hasoc2021_gets_its_own_format(cli, cases):
    first, _ = submit(cli, cases / "tasks/hasoc2021_hi")
    assert (list(rows_of(first)[0]), rows_of(first)[0]["id"]) == (["id", "label"], "bb0000000000000000000000")


def test_three_subtasks_fill_one_file_even_from_one_run(cli, cases):
    assert submit(cli, cases / "tasks/germeval2021") == ["answer.csv", "team.zip"]
    cli("predict", "germeval2021-de-B-linear", "--output=named.csv")
    cli("validate", "named.csv", "--edition=germeval2021")
    assert {cell for row in rows_of("answer.csv") for cell in list(row.values())[1:]} == {"0", "1"}


def test_a_conditional_subtask_never_predicts_the_filler(cli, cases):
    names = submit(cli, cases / "tasks/edos", "--folds=2")
    assert len([name for name in names if name.endswith(".zip")]) == 2
    found = hasoc_kit.load("edos-en-B-auto")
    assert "none" not in found.labels
    assert len(found.run.oof.ids) < found.run.record.data.rows == 48


def test_a_thread_stays_in_one_fold(cli, cases):
    cli("data", "add", cases / "tasks/ichcl")
    (run,) = hasoc_kit.auto(budget="0.01s").runs
    assert len(set(zip(run.oof_posts().groups, run.arrays["folds"], strict=True))) == 3
