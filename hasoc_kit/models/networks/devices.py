"""Where a network runs, in which precision, and what happens when that device's memory is short."""

import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import numpy as np
import torch

from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError

T = TypeVar("T")
CPU = torch.device("cpu")
_GLOBAL_GENERATOR = threading.RLock()


def find_device(name: str, *, suits_mps: bool = True) -> torch.device:
    """`auto` is a CUDA GPU that works, then MPS for a model that suits it, then the CPU."""
    name = name.lower()
    if name == "auto":
        if _cuda_works():
            return torch.device("cuda")
        return torch.device("mps") if suits_mps and torch.backends.mps.is_available() else CPU
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9]\d?))?", name):
        raise HasocError(f"There is no device {name!r}. Use auto, cpu, cuda, cuda:N or mps.")
    device = torch.device(name)
    present = {"cpu": 1, "mps": int(torch.backends.mps.is_available()), "cuda": torch.cuda.device_count()}[device.type]
    if (device.index or 0) >= present:
        raise HasocError(
            f"--device {name} was asked for, but torch {torch.__version__} finds {present or 'no'} "
            f"{device.type.upper()} GPU here. Use --device auto or --device cpu."
        )
    if device.type == "cuda" and (fault := _fault(device)):
        raise HasocError(f"{fault} Install a build of torch for this GPU, or use --device cpu.")
    return device


@cache
def _cuda_works() -> bool:
    """`is_available` is true even for a GPU that this build of torch has no kernels for."""
    if not torch.cuda.is_available():
        return False
    if fault := _fault(torch.device("cuda")):
        progress.note(f"{fault} Using the CPU instead.")
    return not fault


def _fault(device: torch.device) -> str | None:
    """Why a small computation fails on the device, if it does."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(2, 2, device=device)
            (ones @ ones).sum().item()
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        return f"torch {torch.__version__} cannot compute on the GPU ({cause})."
    return None


def fastest_precision(device: torch.device) -> torch.dtype:
    """A 16-bit type if the hardware multiplies in it, else float32. Emulating one is slower than float32."""
    if device.type == "cuda":
        generation = torch.cuda.get_device_properties(device).major
        return torch.bfloat16 if generation >= 8 else torch.float16 if generation == 7 else torch.float32
    return torch.bfloat16 if device.type == "cpu" and _cpu_has_bfloat16() else torch.float32


def _cpu_has_bfloat16() -> bool:
    """Whether it has the instructions, and neither ATEN_CPU_CAPABILITY nor ONEDNN_MAX_CPU_ISA forbids them."""
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "ALL"
    allowed = re.search("ALL|DEFAULT|BF16|FP16|AMX|AVX10", limit.upper()) is not None
    return allowed and torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.cpu._is_avx512_bf16_supported()


def computing_in(precision: torch.dtype, device: torch.device) -> torch.autocast:
    """A block whose matrix products have this precision."""
    mixed = precision != torch.float32
    return torch.autocast(device.type, precision if mixed else None, enabled=mixed)


def upload(array: object, device: torch.device) -> torch.Tensor:
    """A NumPy array or a tensor on the device, without waiting for the device."""
    tensor = torch.as_tensor(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=device.type == "cuda")


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Sole use of torch's global generators. The caller gets those of the CPU and CUDA back as they were."""
    with _GLOBAL_GENERATOR, torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        elif device.type == "mps":
            torch.mps.manual_seed(seed)
        yield


def is_out_of_memory(error: RuntimeError) -> bool:
    """Only CUDA has an error class for it."""
    return re.search("out of memory|can't allocate memory|ALLOC_FAILED", str(error)) is not None


def in_pieces(work: Callable[[np.ndarray], T], batch: np.ndarray) -> list[T]:
    """`[work(batch)]`, or, if that runs out of memory, the results for ever smaller pieces of the batch."""
    try:
        return [work(batch)]
    except RuntimeError as error:
        if len(batch) == 1 or not is_out_of_memory(error):
            raise
    # Only now, after the handler, are the failed attempt's tensors free.
    return [result for half in np.array_split(batch, 2) for result in in_pieces(work, half)]


@contextmanager
def enough_memory() -> Iterator[None]:
    """Explains a lack of memory that smaller batches did not mend."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise HasocError(
            "The network ran out of memory, and smaller batches do not help. Choose a smaller model (for edal, "
            "--recipe fast or another --encoder), or lower the setting max_tokens. --device cpu may have more memory "
            "than a GPU."
        ) from None
