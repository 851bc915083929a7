"""Any open_clip model, frozen and ready to score pictures."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..imaging.pictures import per_channel
from ..runtime.errors import AtelierError
from ..runtime.models import find_weights, loading
from ..runtime.studio import Studio

DEFAULT_MODEL = "ViT-B-32-quickgelu.openai"
_GLANCE = 5 / 7


class _Patchify(nn.Module):
    """A convolution whose windows don't overlap, as the matrix product that it is. Its gradient is far faster."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias, self._side = convolution.weight, convolution.bias, convolution.stride[0]

    def forward(self, x: Tensor) -> Tensor:
        x = x[..., : x.shape[2] // self._side * self._side, : x.shape[3] // self._side * self._side]
        windows = x.unflatten(3, (-1, self._side)).unflatten(2, (-1, self._side)).permute(0, 2, 4, 1, 3, 5)
        return F.linear(windows.flatten(3), self.weight.flatten(1), self.bias).permute(0, 3, 1, 2)


class Clip(nn.Module):
    glance_places: Tensor

    def __init__(self, model: Any, tokenizer: Callable[[list[str]], Tensor], preprocess: dict) -> None:
        super().__init__()
        self.model, self._tokenizer = model.eval().requires_grad_(False), tokenizer
        size = preprocess["size"]
        self.side: int = size if isinstance(size, int) else size[0]
        for name, module in list(model.named_modules()):
            if isinstance(module, nn.Conv2d) and module.in_channels == 3 and module.kernel_size == module.stride:
                model.set_submodule(name, _Patchify(module))
        self._mean, self._deviation = tuple(preprocess["mean"]), tuple(preprocess["std"])
        self.glance = self.side  # a smaller side that it can also see, at about half the cost
        if hasattr(model.visual, "positional_embedding"):  # as only a plain ViT has
            cells = model.visual.grid_size[0]
            self.glance = self.side // cells * round(_GLANCE * cells)
            places = _fewer_places(model.visual.positional_embedding, cells, round(_GLANCE * cells))
            self.register_buffer("glance_places", places)

    def see(self, pictures: Tensor) -> Tensor:
        """Unit embeddings of pictures that are `side` or `glance` px square."""
        tower = self.model.visual
        resized = {} if pictures.shape[2] == self.side else {"positional_embedding": self.glance_places}
        x = (pictures - per_channel(self._mean, pictures)) / per_channel(self._deviation, pictures)
        # Over a few dozen tokens, the CPU's flash attention is several times slower going backward.
        with sdpa_kernel(SDPBackend.MATH) if x.device.type == "cpu" else nullcontext():
            return F.normalize(functional_call(tower, resized, x.to(next(tower.parameters()).dtype)).float(), dim=-1)

    @torch.no_grad()
    def read(self, texts: list[str]) -> Tensor:
        """Unit embeddings of texts. One that the model would read only the start of is refused."""
        tokens = self._tokenizer(texts)
        for text, row, longer in zip(texts, tokens, self._tokenizer([f"{text} a" for text in texts]), strict=True):
            if torch.equal(row, longer):
                raise AtelierError(f"The prompt {text[:40]!r}… is longer than this model's {len(row)} tokens.")
        return F.normalize(self.model.encode_text(tokens.to(next(self.parameters()).device)).float(), dim=-1)


def _fewer_places(places: Tensor, cells: int, fewer: int) -> Tensor:
    """A ViT's position embeddings, for a picture that is fewer cells across."""
    grid = F.interpolate(places[1:].float().T.reshape(1, -1, cells, cells), fewer, mode="bicubic", align_corners=True)
    return torch.cat([places[:1], grid[0].flatten(1).T.to(places.dtype)])


def load_clip(name: str, studio: Studio) -> Clip:
    """`name` is `<architecture>.<weights>`, in open_clip's words."""
    name = name.strip().removesuffix(".safetensors")

    def build() -> Clip:
        import open_clip  # takes seconds

        architecture, _, tag = name.rpartition(".")
        if architecture not in open_clip.list_models():
            raise AtelierError(f"{name[:60]!r} is not an open_clip model: name one like {DEFAULT_MODEL}.")
        known = open_clip.get_pretrained_cfg(architecture, tag)
        repository = known.get("hf_hub", "").rpartition("/")[0] or None
        path = find_weights(name, repository, "open_clip_model.safetensors", studio)
        with loading(path), torch.random.fork_rng(devices=[]):
            model = open_clip.create_model(architecture, str(path), force_quick_gelu=known.get("quick_gelu", False))
        try:
            tokenizer = open_clip.get_tokenizer(architecture)
        except (ImportError, OSError):
            raise AtelierError(f"{name}'s tokenizer needs the transformers package, and the hub once.") from None
        preprocess = open_clip.get_model_preprocess_cfg(model) | {k: known[k] for k in ("mean", "std") if k in known}
        return Clip(model.to(studio.dtype), tokenizer, preprocess)

    return studio.model(name, build)
