"""Tensors of device type cuda whose values live in a CPU tensor, and the card that keeps count of them."""

import sys
import weakref
from collections import Counter
from pathlib import Path

import torch
from torch.utils._pytree import tree_leaves, tree_map

aten = torch.ops.aten
GENERATIONS = {"A100": 8, "T4": 7, "P100": 6}  # the last has no kernels in current builds of torch
COPIES = {aten.copy_, aten._to_copy}
MAY_MIX = COPIES | {aten.index, aten.index_put_, aten._index_put_impl_, aten.index_put}
WAITS = {aten._local_scalar_dense, aten.nonzero, aten.equal, aten.allclose, aten.masked_select, aten.is_nonzero}
PRODUCTS = {aten.mm, aten.addmm, aten.addmm_, aten.bmm}
# Only the GPU's kernels take float16 to float32 and back.
GPU_ONLY = {
    aten._softmax.default: lambda values, dim, widen: (values.float() if widen else values).softmax(dim),
    aten._softmax_backward_data.default: lambda gradient, result, dim, dtype: aten._softmax_backward_data(
        gradient, result, dim, result.dtype
    ).to(dtype),
}


class Card:
    def __init__(self):
        self.storages, self.held, self.generators = set(), 0, {}
        self.reset("A100")

    def reset(self, name, memory=16 << 30):
        self.name, self.generation, self.memory = name, GENERATIONS[name], memory
        self.peak = self.held
        """The most bytes that were held at once."""
        self.operators, self.products = Counter(), Counter()
        """By name; and the matrix products by their type."""
        self.waits = Counter()
        """The lines at which the host would wait for the GPU."""

    def hold(self, storage):
        if (key := id(storage)) not in self.storages:
            if self.held + storage.nbytes() > self.memory:
                raise torch.OutOfMemoryError(f"CUDA out of memory. Tried to allocate {storage.nbytes()} bytes.")
            self.storages.add(key)
            self.held += storage.nbytes()
            self.peak = max(self.peak, self.held)
            weakref.finalize(storage, self._free, key, storage.nbytes())

    def _free(self, key, size):
        self.storages.discard(key)
        self.held -= size

    def __str__(self):
        return (
            f"Pretend {self.name}: {self.operators.total():,} operators, products {dict(self.products)}, "
            f"{self.waits.total():,} waits, at most {self.peak:,} bytes."
        )


card = Card()


class OnGpu(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        card.hold(values.untyped_storage())
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset(), "dtype": values.dtype}
        self = cls._make_wrapper_subclass(cls, values.shape, device=torch.device("cuda", 0), **layout)
        self.held = values
        return self

    def __repr__(self):
        return f"OnGpu({self.held})"

    def tolist(self):
        return self.cpu().tolist()

    @classmethod
    def __torch_dispatch__(cls, op, kinds, args=(), kwargs=None):
        return run(op, *args, **(kwargs or {}))


def run(op, *args, **kwargs):
    """Computes an operator on the CPU, after the checks that a GPU would make."""
    leaves = tree_leaves((args, kwargs))
    tensors = [each for each in leaves if isinstance(each, torch.Tensor)]
    stays = kwargs.get("device") is None or kwargs["device"].type == "cuda"
    _check(op.overloadpacket, leaves, tensors)
    if not stays or _waits(op.overloadpacket, args, tensors):
        card.waits[_caller()] += 1
    if "device" in kwargs:
        kwargs |= {"device": torch.device("cpu")}
    owners = {id(_values(each)): each for each in tensors}
    with torch.autocast("cpu", enabled=False):
        result = GPU_ONLY.get(op, op)(*tree_map(_values, args), **tree_map(_values, kwargs))

    def wrap(value):
        if not (isinstance(value, torch.Tensor) and stays):
            return value
        if id(value) not in owners or not op._schema.is_mutable:
            return OnGpu(value)
        owner = owners[id(value)]
        if isinstance(owner, OnGpu) and (owner.shape, owner.stride()) != (value.shape, value.stride()):  # unsqueeze_
            with torch._C._DisableTorchDispatch():
                aten.as_strided_.default(owner, value.shape, value.stride(), value.storage_offset())
        return owner

    return tree_map(wrap, result)


def _values(value):
    return value.held if isinstance(value, OnGpu) else value


def _check(op, leaves, tensors):
    card.operators[op.__name__] += 1
    if card.generation < 7 and tensors and op not in COPIES:
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
    if op not in MAY_MIX and any(not isinstance(each, OnGpu) and each.dim() for each in tensors):
        raise RuntimeError(f"{op}: Expected all tensors to be on the same device, but found cuda:0 and cpu")
    if any(isinstance(each, torch._C.Generator) and each._cdata not in card.generators for each in leaves):
        raise RuntimeError(f"{op}: Expected a 'cuda' device type for generator but found 'cpu'")
    if op in PRODUCTS:
        card.products[tensors[-1].dtype] += 1
        if card.generation < 8 and tensors[-1].dtype == torch.bfloat16:
            raise RuntimeError(f"{op}: this GPU has no bfloat16")


def _waits(op, args, tensors):
    if op is aten.copy_:
        return not all(isinstance(each, OnGpu) for each in tensors) and args[2:] != (True,)  # non_blocking
    return op in WAITS or (op is aten.index and any(each.dtype == torch.bool for each in tensors[1:]))


def _caller():
    frame = sys._getframe()
    while frame.f_back and any(part in frame.f_code.co_filename for part in ("/torch/", "/pretend_cuda/tensors")):
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"
