"""A device whose tensors wrap CPU ones and, like a GPU's, refuse to mix with them.

It counts what is slow on a real GPU. torch cannot forget a back end, so import this only in a
process of its own. It shows nothing about CUDA's kernels, speed or memory, and cannot follow a
tensor that changes its shape in place or is given other `data`.
"""

from collections import Counter
from functools import partial

import torch
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("sim")
DEVICE, aten = torch.device("sim:0"), torch.ops.aten
counts = Counter()  # of operations, waits and uploads

INDEXING = aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_
# The host needs these results, or their shapes, before it can go on.
WAITING = (
    *(aten._local_scalar_dense, aten.equal, aten.nonzero, aten.masked_select, aten.bincount),
    *(aten._unique2, aten.unique_dim, aten.unique_consecutive, aten.repeat_interleave),
)


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, held.shape, dtype=held.dtype, device=DEVICE, **layout
        )
        tensor.held = held
        return tensor

    def __repr__(self):
        return f"OnDevice({self.held})"

    def tolist(self):
        return self.cpu().tolist()

    # With these, `Module.to` swaps whole tensors, and does not copy the wrapper's shell alone.
    def __tensor_flatten__(self):
        return ["held"], None

    @staticmethod
    def __tensor_unflatten__(parts, *_):
        return OnDevice(parts["held"])

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _perform(operation, *args, **kwargs or {})


def _perform(operation, *args, **kwargs):
    kind, leaves = operation.overloadpacket, []
    held = _mapped(lambda x: leaves.append(x) or getattr(x, "held", x), [args, [*kwargs.values()]])
    stays = torch.device(kwargs.get("device") or DEVICE).type == DEVICE.type
    if kind is aten._copy_from:
        return _perform(aten.copy_.default, args[1], args[0])
    if kind in (aten.copy_, aten._to_copy):
        source = isinstance(args[kind is aten.copy_], OnDevice)
        target = isinstance(args[0], OnDevice) if kind is aten.copy_ else stays
        counts["operations" if source == target else "waits" if source else "uploads"] += 1
    else:
        _count(operation, args, leaves)

    kwargs = dict(zip(kwargs, held[1], strict=True))
    if "device" in kwargs:
        kwargs["device"] = torch.device("cpu")
    result = operation(*held[0], **kwargs)
    # An operation in place returns what it was given.
    given = {id(getattr(x, "held", x)): x for x in leaves}

    def wrap(x):
        return given[id(x)] if id(x) in given and operation._schema.is_mutable else OnDevice(x)

    return _mapped(wrap, result) if stays else result


def _mapped(change, value):
    if isinstance(value, list | tuple):
        return type(value)(_mapped(change, item) for item in value)
    return change(value) if isinstance(value, torch.Tensor) else value


def _count(operation, args, leaves):
    kind = operation.overloadpacket
    on_host = [x for x in leaves if _is_on_host(x) and x.ndim]
    if kind in INDEXING and isinstance(args[0], OnDevice):
        indices = [index for index in args[1] if index is not None]
        counts["waits"] += sum(index.dtype == torch.bool for index in indices)
        counts["uploads"] += sum(map(_is_on_host, indices))
        on_host = [x for x in on_host if not any(x is index for index in indices)]
    if on_host:
        raise RuntimeError(f"{operation} got tensors on two devices, {DEVICE} and cpu")
    counts["waits"] += kind in WAITING
    counts["operations"] += not operation.is_view


def _is_on_host(value):
    return isinstance(value, torch.Tensor) and not isinstance(value, OnDevice)


def _lstm_cell(input_gates, hidden_gates, c, input_bias, hidden_bias):
    """torch has this for GPUs alone."""
    i, f, g, o = (input_gates + hidden_gates + input_bias + hidden_bias).chunk(4, dim=1)
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * c.tanh(), c, c.detach()


# Tensors that are made on the device pass through no wrapper.
_fallback, _kernels = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
_fallback.fallback(_perform, "PrivateUse1")
_kernels.impl("_thnn_fused_lstm_cell", _lstm_cell, "AutogradPrivateUse1")
for _name in ("arange", "arange.start", "arange.start_step", "eye", "eye.m"):  # they would resize
    _kind, _, _overload = _name.partition(".")
    _operation = getattr(getattr(aten, _kind), _overload or "default")
    _kernels.impl(_name, partial(_perform, _operation), "PrivateUse1")
