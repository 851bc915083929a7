"""Any open_clip model, frozen and ready to score pictures."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..errors import AtelierError
from ..models import find_weights, loading
from ..pictures import per_channel
from ..studio import Studio, half_precision

DEFAULT_MODEL = "ViT-B-32-quickgelu.openai"


class Clip(nn.Module):
    def __init__(self, model: nn.Module, tokenizer: Callable[[list[str]], Tensor], preprocess: dict) -> None:
        super().__init__()
        self.model, self._tokenizer = model.eval().requires_grad_(False), tokenizer
        size = preprocess["size"]
        self.side: int = size if isinstance(size, int) else size[0]
        self._mean, self._deviation = tuple(preprocess["mean"]), tuple(preprocess["std"])

    def see(self, pictures: Tensor) -> Tensor:
        """Unit embeddings of pictures that are `side` px square."""
        x = (pictures - per_channel(self._mean, pictures)) / per_channel(self._deviation, pictures)
        return F.normalize(self.model.encode_image(x.to(next(self.parameters()).dtype)).float(), dim=-1)  # type: ignore[operator]

    @torch.no_grad()
    def read(self, texts: list[str]) -> Tensor:
        """Unit embeddings of texts. One that the model would read only the start of is refused."""
        tokens = self._tokenizer(texts)
        for text, row, longer in zip(texts, tokens, self._tokenizer([f"{text} a" for text in texts]), strict=True):
            if torch.equal(row, longer):
                raise AtelierError(f"The prompt {text[:40]!r}… is longer than this model's {len(row)} tokens.")
        return F.normalize(self.model.encode_text(tokens.to(next(self.parameters()).device)).float(), dim=-1)  # type: ignore[operator]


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
        return Clip(model.to(half_precision(studio.device)), tokenizer, preprocess)

    return studio.model(name, build)
