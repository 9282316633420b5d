"""The choice of device and precision, and the whole GPU path on a pretend GPU."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pretend_cuda
import pytest
import torch

from hasoc_kit.core.recipes import make_recipe
from hasoc_kit.core.targets import Gold, Target
from hasoc_kit.models import model_class
from hasoc_kit.models.networks.devices import CPU, fastest_precision
from hasoc_kit.models.networks.objective import Objective

TESTS = Path(__file__).parent
TARGETS = [Target("A", ("no", "yes"), neutral=0), Target("B", ("x", "y", "z"))]


@pytest.mark.skipif(bool(pretend_cuda.obstacle()), reason=pretend_cuda.obstacle() or "")
def test_on_a_pretend_gpu(tmp_path):
    paths = os.pathsep.join([str(TESTS), str(TESTS.parent)])
    command = [sys.executable, "-m", "pytest", "-p", "pretend_cuda.gpu", "--tb=short", f"--basetemp={tmp_path}"]
    variables = os.environ | {"PYTHONPATH": paths, "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    done = subprocess.run([*command, TESTS / "pretend_cuda/checks.py"], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("capability", "limit", "expected"),
    [
        ("AVX512", "", torch.bfloat16),
        ("AVX512", "avx512_core_bf16", torch.bfloat16),
        ("AVX2", "", torch.float32),  # what ATEN_CPU_CAPABILITY=avx2 makes torch report
        ("AVX512", "AVX2", torch.float32),
        ("AVX512", "AVX512_CORE_VNNI", torch.float32),
    ],
)
def test_a_limit_on_the_cpus_instructions_rules_out_bfloat16(capability, limit, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", limit)
    assert fastest_precision(CPU) == expected


def test_auto_gives_apples_gpu_only_to_the_encoders(monkeypatch):
    monkeypatch.setattr("hasoc_kit.models.networks.devices._cuda_works", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    expected = {"topk": "cpu", "edal-lstm": "cpu", "edal": "mps", "probe": "mps"}
    assert {name: model_class(name)(make_recipe(name), TARGETS, "auto").device.type for name in expected} == expected


def test_the_pieces_of_a_batch_add_up_to_its_loss():
    gold = Gold.of(TARGETS, np.array([[0, -1], [1, 2], [1, 0], [0, 1], [1, -1]]))
    objective, shares = Objective(TARGETS, gold, make_recipe("edal", None, {"lam": 3}), CPU), torch.tensor(gold.shares)
    logits, attention = torch.randn(5, 5), torch.randn(5, 4).softmax(1)
    pieces = [objective(logits[at], attention[at], shares, at) for at in (slice(0, 1), slice(1, 5))]
    torch.testing.assert_close(sum(pieces), objective(logits, attention, shares, slice(None)))
