"""What `predict` may replace, and what it writes where."""

import csv
import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import openpyxl
import pytest

from hasoc_kit.util.files import atomic, draft_prefix

USUAL = Path("submissions/submission_EN_A.csv")


@pytest.fixture(autouse=True)
def trained_and_predicted(cases, home, cli):
    shutil.copytree(cases / "runs", home, dirs_exist_ok=True)
    cli("data", "add", "en_train.csv", "en_test.csv")
    cli("train", "--model=linear", "--folds=2")
    cli("predict")


def test_a_zip_that_the_user_did_not_name_is_kept(cli):
    with zipfile.ZipFile("X.zip", "w") as archive:
        archive.writestr("X.csv", "precious")
    for _ in range(2):
        assert "X-2.zip" in cli("predict", "--output=X.csv", "--zip").stdout
    assert zipfile.ZipFile("X.zip").read("X.csv") == b"precious"
    assert zipfile.ZipFile("X-2.zip").read("X.csv") == Path("X.csv").read_bytes()


@pytest.mark.parametrize("form", ["csv", "hasoc2020"])
def test_another_run_numbers_zip_is_kept(form, cli):
    for number in (2, 3, 3):
        cli("predict", "--format", form, "--number", number, "--zip")
    assert sorted(path.name for path in Path("submissions").glob("*.zip")) == ["team-3.zip", "team.zip"]


def test_our_zip_is_kept_once_its_contents_were_changed(cli):
    cli("predict", "--zip")
    comment = zipfile.ZipFile("submissions/team.zip").comment
    with zipfile.ZipFile("submissions/team.zip", "w") as archive:
        archive.writestr(USUAL.name, "corrected by hand")
        archive.comment = comment
    assert "team-2.zip" in cli("predict", "--zip").stdout


def test_other_posts_replace_nothing(cli):
    before = USUAL.read_bytes()
    header, *rows = Path("en_test.csv").read_text().splitlines(keepends=True)
    Path("reversed.csv").write_text("".join([header, *rows[::-1]]))
    for name in ("en_test.csv", "other_posts_same_ids.csv", "reversed.csv"):
        assert (f"{os.sep}{USUAL.name}" in cli("predict", "--input", name).stdout) == (name == "en_test.csv")
    for folder in "aba":
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "posts.txt").write_text(f"a post from {folder}\n")
        cli("predict", "--input", f"{folder}/posts.txt")
    assert USUAL.read_bytes() == before
    assert sorted(path.read_text()[-2] for path in Path("submissions").glob("posts*.csv")) == ["a", "b"]


@pytest.mark.parametrize("change", ["edited", "new test posts"])
def test_a_run_file_that_is_no_longer_ours_or_for_these_posts_is_kept(change, cli):
    if change == "edited":
        USUAL.write_text(USUAL.read_text().replace("NOT", "HOF"))
    else:
        cli("data", "add", "other_posts_same_ids.csv", "--split=test", "--replace")
    before = USUAL.read_bytes()
    assert "left as it is" in cli("predict").stderr
    assert USUAL.read_bytes() == before
    cli("validate", USUAL.parent / "2" / USUAL.name)


def test_probabilities_never_take_the_run_files_place(cli):
    before = USUAL.read_bytes()
    for name in (USUAL, f"{USUAL}.json"):
        assert "same file" in cli("predict", "--probabilities", name, code=1).stderr
    assert USUAL.read_bytes() == before


@pytest.mark.skipif(os.name != "posix", reason="needs pipes, devices and modes")
def test_output_is_written_through(cli):
    expected, got = USUAL.read_bytes(), []
    os.mkfifo("pipe")
    reader = threading.Thread(target=lambda: got.append(Path("pipe").read_bytes()), daemon=True)
    reader.start()
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    for name in ("pipe", os.devnull, "link.csv"):
        cli("predict", "--output", name)
    reader.join(10)
    assert cli("predict", "--output=/dev/stdout").stdout_bytes == expected
    assert got == [expected] == [Path("private.csv").read_bytes()]
    assert Path("pipe").is_fifo() and Path(os.devnull).is_char_device() and Path("link.csv").is_symlink()
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


def test_the_extension_gives_the_format(cli):
    for name in ("labels.xlsx", "labels.tsv", "labels.jsonl"):
        cli("predict", "--output", name)
    labels = [row["task1"] for row in csv.DictReader(USUAL.open())]
    assert [row[1] for row in openpyxl.load_workbook("labels.xlsx").active.values][1:] == labels
    assert [
        row["label"] for row in csv.DictReader(Path("labels.tsv").read_text().splitlines(), delimiter="\t")
    ] == labels
    assert [json.loads(line)["label"] for line in Path("labels.jsonl").read_text().splitlines()] == labels
    assert "--format" in cli("predict", "--output=labels.xlsx", "--format=csv", code=1).stderr


def test_ids_that_look_like_formulas_stay_text(cli, cases):
    cli("predict", "--input", cases / "reading/formula.csv", "--output=out.csv", "--probabilities=p.csv")
    for name in ("out.csv", "p.csv"):
        assert [row["id"] for row in csv.DictReader(Path(name).read_text().splitlines())] == ["'=1+1", "'@a", "-3"]


def test_only_a_killed_commands_leftovers_are_cleared(cli):
    script = "import os, pathlib; from hasoc_kit.util.files import atomic\n"
    subprocess.run(
        [sys.executable, "-c", script + "with atomic(pathlib.Path('submissions/x')) as p: p.touch(); os._exit(9)"]
    )
    assert len(list(Path("submissions").glob(".tmp-*"))) == 1
    with atomic(Path("submissions/y")) as draft:
        draft.touch()
        cli("predict")
        assert [path.name.startswith(draft_prefix()) for path in Path("submissions").glob(".tmp-*")] == [True]


def test_output_is_utf_8_whatever_the_code_page():
    command = [sys.executable, "-m", "hasoc_kit", "explain", "hasoc2020-en-A-linear", "किताब 😂"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True)
    assert "किताब 😂" in done.stdout.decode()


@pytest.mark.skipif(os.name != "posix", reason="needs symlinks")
def test_replacing_a_linked_run_leaves_its_target(cli):
    target = Path("runs/hasoc2020-en-A-linear").rename("elsewhere")
    Path("runs/link").symlink_to(target.resolve())
    cli("train", "--model=linear", "--folds=2", "--name=link", "--force")
    assert [path.name for path in Path("runs").iterdir()] == ["link"] and (target / "run.json").exists()
