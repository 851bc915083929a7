"""A second device for a computer that has none. It works on the CPU, but keeps its tensors apart as CUDA does."""

import torch
from stand_ins import RandomWeights
from torch import Tensor
from torch.overrides import TorchFunctionMode

DEVICE = torch.device("xpu")  # a name that this build of torch knows, and has no use for
# These may be given tensors of two devices, and their result is on the first one's.
_ACROSS = {"copy_", "__setitem__", "view_as", "expand_as", "__set__", "_has_compatible_shallow_copy_type"}


def is_away(tensor):
    return getattr(tensor.untyped_storage(), "away", False)


class Generator(torch.Generator):
    device = DEVICE


class Studio(RandomWeights):
    def __init__(self):
        super().__init__("cpu")
        self.device, self.asynchronous = DEVICE, True

    def show(self, fraction, preview, note):
        assert preview is None or preview().isfinite().all()


class KeptApart(TorchFunctionMode):
    """Raises where CUDA would: on an operation across two devices, on another device's generator, and on NumPy."""

    def __torch_function__(self, function, _, arguments=(), keywords=None):
        keywords, name = dict(keywords or {}), function.__name__
        tensors = _tensors((*arguments, *keywords.values()))
        away = any(map(is_away, tensors))
        if name == "__get__":
            pretended = {"device": DEVICE, "is_cpu": False}.get(function.__self__.__name__) if away else None
            return function(*arguments) if pretended is None else pretended
        if name in ("to", "cpu"):
            return _moved(*arguments, **keywords) if name == "to" else _moved(arguments[0], "cpu")
        if name == "grad":
            gradients = function(*arguments, **keywords)
            return tuple(_put(each, is_away(of)) for each, of in zip(gradients, _tensors([arguments[1]]), strict=True))
        assert not (away and name in ("numpy", "__array__")), "NumPy can't read a tensor on the device"
        if name in _ACROSS or (name == "__getitem__" and is_away(tensors[0])):
            away = is_away(tensors[0])
        elif keywords.get("device") is not None:
            away = torch.device(keywords["device"]).type == DEVICE.type
            keywords["device"] = "cpu" if away else keywords["device"]
        else:
            assert not away or all(is_away(each) for each in tensors if each.dim()), f"{name} mixes two devices"
        if (generator := keywords.get("generator")) is not None:
            assert isinstance(generator, Generator) == away, f"{name} has another device's generator"
        result = function(*arguments, **keywords)
        for each in _tensors([result]) if away else ():
            _put(each, True)
        return result


def _tensors(values):
    flat = (each for value in values for each in (value if isinstance(value, tuple | list) else [value]))
    return [each for each in flat if isinstance(each, Tensor)]


def _put(tensor, away):
    tensor.untyped_storage().away = away
    return tensor


def _moved(tensor, *where, **keywords):
    if where and isinstance(where[0], Tensor):
        where = DEVICE if is_away(where[0]) else "cpu", where[0].dtype
    device, dtype, _, layout = torch._C._nn._parse_to(*where, **keywords)
    away = is_away(tensor) if device is None else device.type == DEVICE.type
    return _put(tensor.to(dtype=dtype, memory_format=layout, copy=away != is_away(tensor)), away)
