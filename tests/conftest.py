import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from hasoc_kit.cli import main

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
