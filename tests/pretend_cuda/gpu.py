"""Importing this module plugs the pretend GPU into torch. `card` chooses its kind and holds its counts."""

from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace

from pretend_cuda import load_shim

SHIM = load_shim()

import torch  # noqa: E402
import torch._dynamo  # noqa: E402  (it indexes the functions that are replaced below)
from torch.optim.optimizer import _foreach_supported_types as optimised_types  # noqa: E402
from torch.utils._device import _device_constructors  # noqa: E402
from torch.utils._foreach_utils import _foreach_supported_types as clipped_types  # noqa: E402

from pretend_cuda.tensors import OnGpu, aten, card, run  # noqa: E402

KERNELS = torch.library.Library("aten", "IMPL")


class Generator(torch.Generator):
    """A CPU generator, which the card remembers if it was made for the GPU."""

    def __new__(cls, device="cpu"):
        self = super().__new__(cls)
        if torch.device(device).type == "cuda":
            card.generators[self._cdata] = self
        return self

    def __init__(self, device="cpu"):
        pass


def _lstm_cell(inputs, hidden, cell, input_bias=None, hidden_bias=None):
    keep, forget, new, show = (inputs + hidden + input_bias + hidden_bias).chunk(4, 1)
    cell = forget.sigmoid() * cell + keep.sigmoid() * new.tanh()
    return show.sigmoid() * cell.tanh(), cell, inputs.new_empty(0)


def _nothing(*args, **kwargs):
    pass


def _made_on_the_host(make, *args, device=None, **kwargs):
    """`torch.tensor` and `torch.as_tensor` copy to the device with Python dispatch switched off."""
    return make(*args, **kwargs).to(device)


def _swapping(self, *args, move=torch.nn.Module._apply, **kwargs):
    """A parameter stays the same object when its module moves, as on a real GPU."""
    before = torch.__future__.get_swap_module_params_on_conversion()
    torch.__future__.set_swap_module_params_on_conversion(True)
    try:
        return move(self, *args, **kwargs)
    finally:
        torch.__future__.set_swap_module_params_on_conversion(before)


for factory in (aten.empty.memory_format, aten.empty_strided.default, aten.arange.start_step, aten.arange.start):
    KERNELS.impl(factory, partial(run, factory), "CUDA")
KERNELS.impl(aten.arange.default, partial(run, aten.arange.default), "CUDA")
KERNELS.impl("_thnn_fused_lstm_cell", _lstm_cell, "AutogradCUDA")
for name in ("_lazy_init", "manual_seed", "manual_seed_all", "get_rng_state", "set_rng_state", "synchronize"):
    setattr(torch.cuda, name, _nothing)
vars(torch.cuda).update(
    is_available=lambda: True,
    device_count=lambda: 1,
    current_device=lambda: 0,
    device=lambda _: nullcontext(),
    is_current_stream_capturing=lambda: False,
    _check_bf16_tensor_supported=lambda _: True,
    get_device_properties=lambda *_: SimpleNamespace(
        major=card.generation, minor=0, total_memory=card.memory, name=card.name
    ),
)
_device_constructors()  # remembers the real ones
torch.tensor, torch.as_tensor = (partial(_made_on_the_host, make) for make in (torch.tensor, torch.as_tensor))
torch.Generator, torch.Tensor.pin_memory, torch.nn.Module._apply = Generator, lambda self: self.clone(), _swapping
optimised_types.append(OnGpu)
clipped_types.append(OnGpu)
