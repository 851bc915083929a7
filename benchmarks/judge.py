"""The independent judge of collages: SigLIP, which the optimiser never sees."""

import open_clip
import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from torch import Tensor

from comfyui_atelier.core.imaging.pictures import to_image


class Judge:
    def __init__(self) -> None:
        model, _, self._preprocess = open_clip.create_model_and_transforms("ViT-B-16-SigLIP", "webli")
        self._model = model.eval()
        self._tokenizer = Tokenizer.from_file(hf_hub_download("timm/ViT-B-16-SigLIP", "tokenizer.json"))
        self._tokenizer.enable_padding(pad_id=1, length=64)

    @torch.no_grad()
    def see(self, picture: Tensor) -> Tensor:
        return self._model.encode_image(self._preprocess(to_image(picture))[None], normalize=True)[0]

    @torch.no_grad()
    def meanings(self, prompts: list[str]) -> Tensor:
        tokens = torch.tensor([self._tokenizer.encode(prompt.lower()).ids for prompt in prompts])
        return self._model.encode_text(tokens, normalize=True)

    def __call__(self, picture: Tensor, *prompts: str) -> Tensor:
        """The cosine between a picture and each prompt."""
        return self.meanings(list(prompts)) @ self.see(picture)
