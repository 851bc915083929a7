"""CLIP and VGG with random weights, for timing and checking where the hub is out of reach."""

from collections.abc import Callable, Hashable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from comfyui_atelier.core import Studio
from comfyui_atelier.core.objectives.clip import Eye, Reader
from comfyui_atelier.core.objectives.style import VGG, Vgg


class _Block(nn.Module):
    """As open_clip builds it for OpenAI's weights."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.inwards, self.out = nn.ModuleList(nn.Linear(width, width) for _ in "qkv"), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norms[0](x)
        heads = (each(y).unflatten(2, (-1, 64)).transpose(1, 2) for each in self.inwards)
        x = x + self.out(F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2))
        y = self.up(self.norms[1](x))
        return x + self.down(y * torch.sigmoid(1.702 * y))


def _tower(width: int) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(width), *(_Block(width) for _ in range(12)), nn.LayerNorm(width))


class _Visual(nn.Module):
    grid_size = (7, 7)

    def __init__(self) -> None:
        super().__init__()
        self.positional_embedding = nn.Parameter(torch.randn(50, 768) / 30)
        self.windows = nn.Conv2d(3, 768, 32, 32, bias=False)
        self.tower, self.out = _tower(768), nn.Linear(768, 512, bias=False)

    def forward(self, pictures: Tensor) -> Tensor:
        tokens = F.pad(self.windows(pictures).flatten(2).mT, (0, 0, 1, 0)) + self.positional_embedding
        return self.out(self.tower(tokens)[:, 0])


class VitB32(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.visual = _Visual()
        self.words, self.text, self.text_out = nn.Embedding(49_408, 512), _tower(512), nn.Linear(512, 512, bias=False)

    def encode_text(self, tokens: Tensor) -> Tensor:
        return self.text_out(self.text(self.words(tokens)).mean(1))


def _tokens(texts: list[str]) -> Tensor:
    return torch.tensor([list(text.encode()[:77].ljust(77, b"\0")) for text in texts])


def _clip_tower(which: str, dtype: torch.dtype) -> Eye | Reader:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        model = VitB32().to(dtype)
    if which == "text":
        return Reader(model, _tokens)
    return Eye(model.visual, {"size": 224, "mean": (0.48, 0.46, 0.41), "std": (0.27, 0.26, 0.28)})


def _vgg(dtype: torch.dtype) -> Vgg:
    vgg, generator = Vgg().to_empty(device="cpu").requires_grad_(False), torch.Generator().manual_seed(0)
    for layer in vgg.features.values():
        nn.init.kaiming_normal_(layer.weight, generator=generator)
        layer.bias.zero_()
    return vgg.to(dtype=dtype, memory_format=torch.channels_last)


def stand_in(key: Any, dtype: torch.dtype) -> nn.Module:
    """For the model that a studio knows by this key."""
    return _vgg(dtype) if key == VGG else _clip_tower(key[1], dtype)


class RandomWeights(Studio):
    """A studio whose models have the real architectures and random weights."""

    def model(self, key: Hashable, build: Callable[[], Any]) -> Any:
        return super().model(("random", key), lambda: stand_in(key, self.dtype))
