"""Checks a CUDA GPU's results against the CPU's, then times it beside the plain loop and the transformers Trainer."""

import subprocess
import sys
from pathlib import Path

import torch

if not torch.cuda.is_available():
    sys.exit(f"torch {torch.__version__} finds no CUDA GPU.")
folder = Path(__file__).parent
for command in (
    ["-m", "pytest", folder.parent / "tests", "-k", "cuda"],
    [folder / "speed.py", "--device=cuda", "--sets=hasoc2020", "--skip", "fasttext", "setfit"],
):
    subprocess.run([sys.executable, *command], check=True)
