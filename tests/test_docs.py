"""The manual's commands and code, run on the sample."""

import re
import shlex
import sys
import zipfile
from pathlib import Path

import click
import pandas as pd
import pytest

from hasoc_kit.autopilot import trainer
from hasoc_kit.cli import main
from hasoc_kit.core import recipes as recipe
from hasoc_kit.core.recipes.pretrained import ListedModel
from hasoc_kit.training import encoder_choice

ROOT = Path(__file__).parent.parent
SETTINGS = ("recipes", "encoders")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands(page):
    lines = re.findall(r"^ *hasoc-kit (.*)$", page.read_text(encoding="utf-8").replace("\\\n", ""), re.M)
    return [shlex.split(line, comments=True) for line in lines]


def test_the_guide_and_its_transformers_script(cli, home, encoders, sample, monkeypatch):
    posts, test = sample("de"), sample("de", "test")
    table = pd.DataFrame({"id": posts.ids, "text": posts.texts, "label": posts.labels["A"]})
    table[:60].to_csv("train.csv", index=False), table[60:80].to_csv("dev.csv", index=False)
    pd.DataFrame({"id": test.ids, "text": test.texts}).to_csv("test.csv", index=False)
    pd.DataFrame({"id": test.ids, "verdict": "NOT"}).to_csv("sample.csv", index=False)
    (home / "posts.csv").write_text("text\nGuten Morgen\nSo ein Mist\n")
    monkeypatch.setattr(
        encoder_choice, "PRETRAINED", [ListedModel(str(encoders()), ("multilingual",), "MIT", 0, "none")]
    )
    monkeypatch.setattr(trainer, "portfolio", lambda *_: [])
    monkeypatch.setattr(sys, "argv", ["finetune.py", str(encoders()), "folds.csv", "test.csv"])
    for arguments in commands(ROOT / "docs" / "guide.md"):
        if arguments[0] == "import":
            exec(python_blocks("own-model.md")[0], {})
        cli(*arguments)
    with zipfile.ZipFile("submissions/ourteam.zip") as archive:
        assert archive.read(archive.namelist()[0]).decode().startswith("id,verdict\n")
    assert "my-llm" in cli("results").stdout
    assert len((home / "labels.csv").read_text().splitlines()) == 3


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S)


def test_the_python_examples(home, capsys):
    for block in python_blocks("api.md"):
        exec(block, {})
    assert "['HOF']" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for arguments in commands(page):
        command = main
        while isinstance(command, click.Group):
            command = command.get_command(None, arguments.pop(0))
        command.make_context(page.name, arguments)
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_setting_is_documented():
    documented = set(
        re.findall(r"`(\w+)`", "".join(page.read_text("utf-8") for page in PAGES if page.stem in SETTINGS))
    )
    assert {name for kind in recipe.RECIPES.values() for name in kind.__struct_fields__} - documented == set()
