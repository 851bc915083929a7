"""Builds the probes that find a photograph's subject and its eyes, in about a minute. It downloads DINOv2.

    python benchmarks/build_subject_finder.py PHOTOS

PHOTOS holds the artists' training photographs. subjects.csv is model-labelled. For each photograph that it lists it
gives outlines in hundredths of the sides, or says that there is no subject, or that DINOv2's own attention marks it.
The eyes are those in heads.csv.
"""

import csv
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw
from safetensors.torch import save_file
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.imaging import subjects
from comfyui_atelier.core.imaging.masks import box_around
from comfyui_atelier.core.imaging.pictures import from_image, pixel_places, resize, size_of

CPU, CELLS = core.Studio("cpu"), 26
DECAY = 0.002  # of the probe's weights
RARITY = 3.0  # how much more an eye's cell counts
DRAWN = 3.0  # the weight of a drawn outline, beside attention, which passes over plain cloth and hair


def example(picture: Tensor, outlines: list[str]) -> tuple[Tensor, Tensor, Tensor]:
    """Each cell's features, whether it is the subject's, and how much it counts."""
    layer, seen = subjects.describer(CPU).get_submodule("blocks.11.attn.qkv"), list[Tensor]()
    with layer.register_forward_hook(lambda _, __, output: seen.append(output[0].float())):
        features = subjects.described(picture, CPU, CELLS)
    if outlines == ["attention"]:
        queries, keys, _ = seen[0].unflatten(1, (3, 6, 64)).unbind(1)
        attention = (torch.einsum("hd,nhd->hn", queries[0], keys[1:]) / 8).softmax(1).mean(0).sqrt()
        attention = subjects.agreed(attention.view(features.shape[:2]), features).flatten()
        share = (attention - attention.quantile(0.1)) / (attention.quantile(0.95) - attention.quantile(0.1))
        return features.flatten(0, 1), (share > 0.3).float(), ((share > 0.45) | (share < 0.15)).float()
    mask = Image.new("L", (100, 100))
    for outline in set(outlines) - {"none"}:
        ImageDraw.Draw(mask).polygon([int(each) for each in outline.split()], 255)
    inside = resize(from_image(mask), features.shape[:2]).flatten()
    return features.flatten(0, 1), inside, torch.full_like(inside, DRAWN if inside.any() else 1)


def eye_examples(picture: Tensor, rows: list[dict[str, str]]) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """The same for the eyes of each head, seen from close by. A photograph with no head is seen whole."""
    places = pixel_places(size_of(picture))
    places = torch.complex(places.real / picture.shape[3], places.imag / picture.shape[2])
    discs: dict[str, list[Tensor]] = {"head": [], "eye": [torch.zeros_like(places.real)]}
    for row in rows:
        if radius := float(row["radius"]):
            discs[row["part"]].append(((places - complex(float(row["x"]), float(row["y"]))).abs() < radius).float())
    for box in [box_around(head, 0.1) for head in discs["head"]] or [...]:
        features = subjects.described(picture[box], CPU, subjects.HEAD_CELLS)
        wanted = resize(torch.stack(discs["eye"]).amax(0)[box], features.shape[:2]).flatten()
        yield features.flatten(0, 1), wanted, 1 + RARITY * wanted


def fitted(examples: Iterable[tuple[Tensor, Tensor, Tensor]]) -> Tensor:
    """A probe's weights, and last its bias."""
    features, wanted, counts = map(torch.cat, zip(*examples, strict=True))
    probe = torch.zeros(features.shape[1] + 1, requires_grad=True)
    lbfgs = torch.optim.LBFGS([probe], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        lbfgs.zero_grad()
        value = F.binary_cross_entropy_with_logits(features @ probe[:-1] + probe[-1], wanted, counts / counts.mean())
        (value := value + DECAY * probe[:-1].square().sum()).backward()
        return value

    lbfgs.step(loss)
    return probe.detach()


def labelled(name: str, folder: Path) -> Iterator[tuple[Tensor, list[dict[str, str]]]]:
    rows = defaultdict(list)
    with Path(__file__).with_name(name).open() as file:
        for row in csv.DictReader(file):
            rows[row["photograph"]].append(row)
    return ((core.load_picture(folder / photograph), its) for photograph, its in rows.items())


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    subject = fitted(example(each, [row["outline"] for row in rows]) for each, rows in labelled("subjects.csv", folder))
    eye = fitted(one for each in labelled("heads.csv", folder) for one in eye_examples(*each))
    save_file({"subject": subject, "eye": eye}, subjects.PROBE)
