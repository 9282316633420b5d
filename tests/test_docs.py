"""The manual's commands and code, run on the sample."""

import re
import shlex
import zipfile
from pathlib import Path

import click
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


def test_the_guide(cli, home, encoders, monkeypatch):
    with zipfile.ZipFile(home / "German_2020.zip", "w") as archive:
        for split in ("train", "test"):
            archive.write(ROOT / f"tasks/sample/sample_de_{split}.csv", f"German/hasoc_2020_de_{split}_new.csv")
    (home / "posts.csv").write_text("text\nGuten Morgen\nSo ein Mist\n")
    monkeypatch.setattr(
        encoder_choice, "PRETRAINED", [ListedModel(str(encoders()), ("multilingual",), "MIT", 0, "nothing")]
    )
    monkeypatch.setattr(trainer, "portfolio", lambda *_: [])
    for arguments in commands(ROOT / "docs" / "guide.md"):
        cli(*arguments)
    assert zipfile.ZipFile("submissions/ourteam.zip").namelist() == ["submission_DE_A.csv", "submission_DE_B.csv"]
    assert len((home / "labels.csv").read_text().splitlines()) == 3


def test_the_python_examples(home, capsys):
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(encoding="utf-8"), re.S):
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
