"""Workspaces as each format's first release wrote them, from a few invented posts. Never rewrite one: add another."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import hasoc_kit


@pytest.mark.parametrize("stored", sorted(Path(__file__).parent.glob("stored/*")), ids=lambda path: path.name)
def test_a_stored_workspace_opens_whole(stored, cli, home):
    shutil.copytree(stored, home, dirs_exist_ok=True)
    expected, mix = json.loads((stored / "expected.json").read_text()), hasoc_kit.load("mix").run
    found = {run.name: hasoc_kit.load(run).predict_proba(expected["texts"]) for run in [mix, *mix.members]}
    assert found.keys() == expected["probabilities"].keys()
    for name, probabilities in found.items():
        np.testing.assert_allclose(probabilities, expected["probabilities"][name], atol=1e-4)
    assert hasoc_kit.train("B", model="linear", folds=2).record.data.fingerprint == mix.record.data.fingerprint
    cli("report")
    assert set(hasoc_kit.results().run) == {path.name for path in home.glob("runs/*")}
    assert not any("stale" in flags for flags in hasoc_kit.results()["flags"])


def test_a_format_1_blend_is_shown_as_what_it_is(home):
    shutil.copytree(Path(__file__).parent / "stored/format-1", home, dirs_exist_ok=True)
    members = hasoc_kit.load("mix").run.members
    blended = {run.name for run in members if json.loads(run.paths.record.read_text())["recipe"].get("wide")}
    assert blended and {run.model for run in members} == {
        run.name + "+linear" * (run.name in blended) for run in members
    }


@pytest.mark.parametrize("content", ["", '["one post"]'])
def test_a_format_1_run_whose_copy_of_the_posts_is_damaged_takes_them_from_the_workspace(content, home):
    shutil.copytree(Path(__file__).parent / "stored/format-1", home, dirs_exist_ok=True)
    before = hasoc_kit.results()
    (home / "runs/mix/posts.json").write_text(content)
    assert hasoc_kit.results().equals(before)
