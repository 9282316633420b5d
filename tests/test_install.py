"""The installed package, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_runs_the_demo_in_an_empty_folder(tmp_path, home):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("hasoc_kit", "tasks"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    (source / "embeddings").mkdir()
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE", "embeddings/manifest.toml"):
        shutil.copy(ROOT / name, source / name)
    install = ["pip", "install", "-q", "--no-deps", "--no-build-isolation", "--no-index", "--target", site, source]
    subprocess.run([sys.executable, "-m", *install], check=True)
    shutil.rmtree(source)

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True, text=True)

    installed = sorted(site.rglob("*"))
    assert str(site) in run("-c", "from hasoc_kit.util.workspace import shipped; print(shipped('tasks'))").stdout
    assert "no benchmark" in run("-m", "hasoc_kit", "demo").stdout
    run("-m", "hasoc_kit", "report", "--lang=de", "--task=A", "--output=report.html")
    assert len(list(home.glob("submissions/*.csv"))) == 4
    assert sorted(site.rglob("*")) == installed
