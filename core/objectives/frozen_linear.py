"""A frozen linear layer, whose gradient is taken in int8 on an x86 CPU without bf16.

Only the gradient is. CLIP's activations have outliers, and rounding those would turn its gradient half way round.
"""

import functools
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..runtime.devices import fastest_dtype

_WEIGHT_LEVELS = 127
_ZERO = 64  # gradients take seven bits, with which AVX2's sums of two products can't overflow
_PLAINLY: tuple[Any, ...] = (None, 1.0, 0, torch.float32, "none", [], "")  # no bias, rounding or activation


@functools.cache
def int8_is_faster() -> bool:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return x86 and torch.backends.mkldnn.is_available() and fastest_dtype(torch.device("cpu")) == torch.float32


class FrozenLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight.detach(), requires_grad=False)
        self.bias = None if bias is None else nn.Parameter(bias.detach(), requires_grad=False)

    def forward(self, x: Tensor) -> Tensor:
        if x.requires_grad and x.is_cpu and x.dtype == torch.float32 and int8_is_faster():
            return _WithInt8Gradient.apply(x, self)
        return F.linear(x, self.weight, self.bias)

    @functools.cached_property
    def transposed(self) -> tuple[Tensor, Tensor, Tensor]:
        """In oneDNN's layout, with a scale and a zero for each row."""
        scales = self.weight.abs().amax(0).clamp(min=1e-12) / _WEIGHT_LEVELS
        levels = (self.weight / scales).round_().to(torch.int8).T.contiguous()
        return torch.ops.onednn.qlinear_prepack(levels, None), scales, torch.zeros_like(scales, dtype=torch.int64)


class _WithInt8Gradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: FrozenLinear) -> Tensor:
        ctx.layer = layer
        return F.linear(x, layer.weight, layer.bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        scales = gradient.abs().amax(-1, keepdim=True).clamp_(min=1e-30) / (_ZERO - 1)  # one for each token
        levels = (gradient / scales).add_(_ZERO + 0.5).to(torch.uint8, memory_format=torch.contiguous_format)
        return torch.ops.onednn.qlinear_pointwise(levels, 1.0, _ZERO, *ctx.layer.transposed, *_PLAINLY) * scales, None
