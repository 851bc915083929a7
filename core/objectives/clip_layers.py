"""Faster forms of three layers in open_clip's models."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from .frozen_linear import FrozenLinear

_PERCEPTRON = ("c_fc", "c_proj")  # the names of a transformer block's two wide layers


def speed_up(model: nn.Module) -> None:
    """Replace the layers in place. They keep their weights."""
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.Conv2d) and layer.in_channels == 3 and layer.kernel_size == layer.stride:
                setattr(parent, name, _PatchEmbedding(layer))
            elif isinstance(layer, nn.MultiheadAttention) and layer.batch_first and layer.in_proj_weight is not None:
                setattr(parent, name, _Attention(layer))
            elif type(layer) is nn.Linear and name in _PERCEPTRON:
                setattr(parent, name, FrozenLinear(layer.weight, layer.bias))


class _PatchEmbedding(nn.Module):
    """A convolution whose windows don't overlap, as the matrix product that it is. Its gradient is far faster."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias, self._side = convolution.weight, convolution.bias, convolution.stride[0]

    def forward(self, x: Tensor) -> Tensor:
        x = x[..., : x.shape[2] // self._side * self._side, : x.shape[3] // self._side * self._side]
        windows = x.unflatten(3, (-1, self._side)).unflatten(2, (-1, self._side)).permute(0, 2, 4, 1, 3, 5)
        return F.linear(windows.flatten(3), self.weight.flatten(1), self.bias).permute(0, 3, 1, 2)


class _Attention(nn.Module):
    """`nn.MultiheadAttention` without its transposes, after which a CPU multiplies frozen weights token by token."""

    def __init__(self, attention: nn.MultiheadAttention) -> None:
        super().__init__()
        self.inputs = nn.ModuleList(
            map(FrozenLinear, attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3))
        )
        self.out = FrozenLinear(attention.out_proj.weight, attention.out_proj.bias)
        self._heads = attention.num_heads

    def forward(self, *query_key_value: Tensor, attn_mask: Tensor | None = None, **_: Any) -> tuple[Tensor, None]:
        projected = (layer(x) for layer, x in zip(self.inputs, query_key_value, strict=True))
        query, key, value = (each.unflatten(2, (self._heads, -1)).transpose(1, 2) for each in projected)
        if attn_mask is not None and attn_mask.dim() == 3:  # one for each head of each text
            attn_mask = attn_mask.unflatten(0, (-1, self._heads))
        return self.out(F.scaled_dot_product_attention(query, key, value, attn_mask).transpose(1, 2).flatten(2)), None
