import csv
import functools
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import hasoc_kit
from hasoc_kit.cli import main
from hasoc_kit.core.task import load_task
from hasoc_kit.data.store import load_split
from hasoc_kit.util.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("HASOC_KIT_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set HASOC_KIT_TEST_DATA to the folder of real data sets")
    return Path(folder).resolve()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty workspace, which is also the current folder."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.delenv("HASOC_KIT_HOME", raising=False)
    return folder


@pytest.fixture
def cli(home):
    """Runs a command in `home` and checks its exit code. An exception that would be a traceback fails the test."""

    def run(*args, code=0, input=None):
        result = CliRunner().invoke(main, [str(arg) for arg in args], input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture(scope="session")
def sample():
    """Gives a split of the bundled sample."""
    return lambda lang="en", split="train": load_split(Workspace.find(), load_task("sample"), lang, split)


@pytest.fixture(scope="session")
def encoders(tmp_path_factory, sample):
    """Gives the folder of a tiny, randomly initialised encoder of a family, with a tokenizer made from the sample."""

    @functools.cache
    def make(family="bert", width=32):
        from tiny_encoders import save_encoder

        return save_encoder(tmp_path_factory.mktemp(family), family, sample().texts, width)

    return make


@pytest.fixture(scope="session")
def trained(tmp_path_factory, encoders):
    """Gives a run on the English sample, trained once for all tests. Copy it before you change it."""
    workspace = tmp_path_factory.mktemp("trained")

    @functools.cache
    def train(model, task="A"):
        if model == "fasttext":
            pytest.importorskip("fasttext")
        if model == "ensemble":
            members = [train(name, task) for name in ("linear", "topk", "edal-lstm")]
            return hasoc_kit.ensemble(members, workspace=workspace)
        settings = (
            {"encoder": encoders(), "lr": 5e-3, "head_lr": 1e-2, "rank": 0, "frozen": 0} if model == "edal" else {}
        )
        options = {"edition": "sample", "folds": 3, "device": "cpu", "workspace": workspace}
        return hasoc_kit.train(task, "en", model=model, **options, **settings)

    return train


@pytest.fixture(scope="session")
def write_posts():
    """Writes a dataset in the layout of HASOC 2020."""

    def write(path, posts):
        with open(path, "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
            table = csv.writer(file)
            table.writerow(["tweet_id", "text", *(f"task{ord(name) - 64}" for name in posts.labels), "ID"])
            table.writerows(zip(posts.columns["tweet_id"], posts.texts, *posts.labels.values(), posts.ids, strict=True))
        return path

    return write


@pytest.fixture(scope="session")
def cases():
    """The folder of small, model-written inputs that stand for the files that people bring."""
    return Path(__file__).parent / "cases"
