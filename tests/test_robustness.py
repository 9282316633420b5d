"""A short form of benchmarks/robustness.py, whose trials raise if a run is damaged or a resumed one differs."""

import importlib
import sys
from pathlib import Path

import pytest

from hasoc_kit import api
from hasoc_kit.runs.finding import list_runs
from hasoc_kit.util.workspace import Workspace

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, kill -9 and a file-size limit")


@pytest.fixture(scope="module")
def robustness():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
        yield importlib.import_module("robustness")


@pytest.fixture(scope="module")
def trials(robustness, tmp_path_factory):
    flags = ["--folds", "3", "--set", "epochs=1", "--set", "vector_epochs=1", "--set", "schedule=constant"]
    return robustness.Trials(tmp_path_factory.mktemp("robustness"), flags)


def test_a_killed_run_resumes_to_the_same_bytes(trials):
    assert len(list(trials.kills(4, seed=0))) == 4


def test_a_full_disk_is_a_message_and_damages_nothing(trials):
    assert len(list(trials.full_disks(1))) == 3


def test_two_commands_at_once(trials):
    assert len(list(trials.pairs())) == 2


def test_the_trials_notice_a_changed_file(robustness, trials):
    home = trials._copy("after")
    (home / "runs/run/fold-1/curve.json").write_text("[]")
    with pytest.raises(AssertionError, match="damaged"):
        trials._recover(home, force=False)


def test_a_run_that_was_being_replaced_comes_back(home):
    """As after a kill between moving the old run aside and moving the new one in."""
    old = api.train(edition="sample", lang="de", model="linear", name="run")
    old.folder.rename(home / "runs/.replaced-run")
    assert api.train(edition="sample", lang="de", model="linear", name="run").record.created == old.record.created
    assert [run.name for run in list_runs(Workspace(home))] == ["run"]
