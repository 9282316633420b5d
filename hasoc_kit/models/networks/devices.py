"""Where a network runs, and in which precision."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from hasoc_kit.util.errors import HasocError

_GLOBAL_GENERATOR = threading.RLock()


def find_device(name: str) -> torch.device:
    """`auto` is CUDA, then MPS, then the CPU."""
    name = name.lower()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9]\d?))?", name):
        raise HasocError(f"There is no device {name!r}. Use auto, cpu, cuda, cuda:N or mps.")
    device = torch.device(name)
    present = {"cpu": 1, "mps": int(torch.backends.mps.is_available()), "cuda": torch.cuda.device_count()}[device.type]
    if (device.index or 0) >= present:
        raise HasocError(
            f"--device {name} was asked for, but torch {torch.__version__} finds {present or 'no'} "
            f"{device.type.upper()} GPU here. Use --device auto or --device cpu."
        )
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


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


@contextmanager
def enough_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # only CUDA has an error class for it
        if not re.search("out of memory|can't allocate memory", str(error)):
            raise
        raise HasocError(
            "The network ran out of memory. Lower the setting batch_size or max_tokens, or choose a smaller model. "
            "--device cpu may have more memory than a GPU."
        ) from None
