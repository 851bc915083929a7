"""Any open_clip model, frozen and ready to score pictures."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..imaging.pictures import per_channel
from ..runtime.cache import LruCache
from ..runtime.errors import AtelierError
from ..runtime.initialising import SkipInitialising
from ..runtime.models import find_weights, loading
from ..runtime.studio import Studio
from .clip_layers import speed_up
from .names import DEFAULT_MODEL

_GLANCE = 5 / 7  # of the side, which leaves half of the tokens
_TEXTS_KEPT = 256  # a new seed or size then needs no pass through the text tower

Tokenizer = Callable[[list[str]], Tensor]


class Eye(nn.Module):
    """A model's image tower, with the meanings of the texts that it was last asked about."""

    glance_places: Tensor

    def __init__(self, tower: Any, preprocess: dict) -> None:
        super().__init__()
        self.tower, self.meanings = _frozen(tower), LruCache(_TEXTS_KEPT)
        size = preprocess["size"]
        self.side: int = size if isinstance(size, int) else size[0]
        self._mean, self._deviation = tuple(preprocess["mean"]), tuple(preprocess["std"])
        self.glance = self.side  # a smaller side that it can also see, at about half the cost
        if hasattr(tower, "positional_embedding"):  # as only a plain ViT has
            cells = tower.grid_size[0]
            self.glance = self.side // cells * round(_GLANCE * cells)
            places = _fewer_places(tower.positional_embedding, cells, round(_GLANCE * cells))
            self.register_buffer("glance_places", places)

    def forward(self, pictures: Tensor) -> Tensor:
        tower = self.tower
        resized = {} if pictures.shape[2] == self.side else {"positional_embedding": self.glance_places}
        x = (pictures - per_channel(self._mean, pictures)) / per_channel(self._deviation, pictures)
        # Over a few dozen tokens, the CPU's flash attention is several times slower going backward.
        with sdpa_kernel(SDPBackend.MATH) if x.device.type == "cpu" else nullcontext():
            seen = functional_call(tower, resized, x.to(next(tower.parameters()).dtype))
        embeddings = seen[0] if isinstance(seen, tuple) else seen  # CoCa also gives tokens, for captions
        return F.normalize(embeddings.float(), dim=-1)


class Reader(nn.Module):
    """A model's text tower."""

    def __init__(self, model: Any, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.model, self._tokenizer = _frozen(model), tokenizer

    @torch.no_grad()
    def forward(self, texts: list[str]) -> Tensor:
        tokens = self._tokenizer(texts)
        for text, row, longer in zip(texts, tokens, self._tokenizer([f"{text} a" for text in texts]), strict=True):
            if torch.equal(row, longer):
                raise AtelierError(f"The prompt {text[:40]!r}… is longer than this model's {len(row)} tokens.")
        return F.normalize(self.model.encode_text(tokens.to(next(self.parameters()).device)).float(), dim=-1)


class Clip:
    """The text tower is asked for only when there are new texts to read."""

    def __init__(self, eye: Eye, reader: Callable[[], Reader]) -> None:
        self.eye, self._reader, self.side, self.glance = eye, reader, eye.side, eye.glance

    def see(self, pictures: Tensor) -> Tensor:
        """Unit embeddings of pictures that are `side` or `glance` px square."""
        return self.eye(pictures)

    def read(self, texts: list[str]) -> Tensor:
        """Unit embeddings of texts. One that the model would read only the start of is refused."""
        return self.eye.meanings.get(tuple(texts), lambda: self._reader()(texts)).clone()


def _frozen(model: Any) -> Any:
    speed_up(model)
    return model.eval().requires_grad_(False)


def _fewer_places(places: Tensor, cells: int, fewer: int) -> Tensor:
    """A ViT's position embeddings, for a picture that is fewer cells across."""
    grid = F.interpolate(places[1:].float().T.reshape(1, -1, cells, cells), fewer, mode="bicubic", align_corners=True)
    return torch.cat([places[:1], grid[0].flatten(1).T.to(places.dtype)])


def load_clip(name: str, studio: Studio) -> Clip:
    """`name` is `<architecture>.<weights>`, in open_clip's words."""
    name = name.strip().removesuffix(".safetensors")

    def eye() -> Eye:
        model, _, preprocess = _with_one_tower(name, "image", studio)
        return Eye(model.visual, preprocess)

    def reader() -> Reader:
        return Reader(*_with_one_tower(name, "text", studio.part(0, 0))[:2])

    return Clip(studio.model((name, "image"), eye), lambda: studio.model((name, "text"), reader))


def _with_one_tower(name: str, tower: Literal["image", "text"], studio: Studio) -> tuple[Any, Tokenizer, dict]:
    """The model, its tokenizer and how it takes pictures. All that can refuse a model comes before its download."""
    import open_clip  # takes seconds

    architecture, _, tag = name.rpartition(".")
    config = open_clip.get_model_config(architecture) if architecture in open_clip.list_models() else {}
    if not {"vision_cfg", "text_cfg"} <= config.keys():
        raise AtelierError(f"{name[:60]!r} is not an open_clip model of pictures: name one like {DEFAULT_MODEL}.")
    try:
        tokenizer = open_clip.get_tokenizer(architecture)
    except (ImportError, OSError):
        raise AtelierError(f"{name}'s tokenizer needs the transformers package, and the hub once.") from None
    known = open_clip.get_pretrained_cfg(architecture, tag)
    repository, _, filename = known.get("hf_hub", "").rpartition("/")
    path = find_weights(name, repository or None, filename or "open_clip_model.safetensors", studio)
    with loading(path), torch.random.fork_rng(devices=[]), SkipInitialising():
        with _without_warning("No pretrained weights"):  # they come next
            quick_gelu = known.get("quick_gelu", False)
            model = open_clip.create_model(architecture, force_quick_gelu=quick_gelu, pretrained_text=False)
        for part_name, part in model.named_modules():
            if part_name and part_name.startswith("visual") == (tower == "text"):
                # The loader looks at the position embeddings of both towers.
                for weight in dict(part.named_parameters(recurse=False)).keys() - {"positional_embedding"}:
                    setattr(part, weight, None)
        if missing := open_clip.load_checkpoint(model, str(path), strict=False).missing_keys:
            raise KeyError(missing[0])
    preprocess = open_clip.get_model_preprocess_cfg(model) | {k: known[k] for k in ("mean", "std") if k in known}
    if tower == "text":
        del model.visual
    return model.to(studio.dtype), tokenizer, preprocess


@contextmanager
def _without_warning(start: str) -> Iterator[None]:
    def keep(record: logging.LogRecord) -> bool:
        return not record.getMessage().startswith(start)

    logger = logging.getLogger("open_clip.factory")
    logger.addFilter(keep)
    try:
        yield
    finally:
        logger.removeFilter(keep)
