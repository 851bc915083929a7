"""Builds the weights that find heads and eyes, in about five minutes. It downloads DINOv2 and MobileNetV2.

    python benchmarks/build_head_finder.py PHOTOS

PHOTOS holds the artists' training photographs. heads.csv marks the heads and eyes in 45 of them, and is
model-labelled. A linear probe of DINOv2 learns from those and marks all the others, and the finder learns from it.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import timm
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from comfyui_atelier.core import Photographs
from comfyui_atelier.core.files.images import list_images
from comfyui_atelier.core.imaging.heads import WEIGHTS, HeadFinder
from comfyui_atelier.core.imaging.pictures import luma, resize

TEACHER_SIDE, TEACHER_PATCH = 364, 14
DECAY = 0.003  # of the probe's weights
STEPS, BATCH, CROP = 1500, 10, 176
RARITY = torch.tensor([2.0, 5.0]).view(2, 1, 1)  # the weight of a place that is a head, and of one that is an eye


def marked(names: list[str], side: int) -> dict[int, Tensor]:
    """Maps `[2, side, side]` of heads and eyes, by the photograph's number."""
    maps: dict[int, Tensor] = defaultdict(lambda: torch.zeros(2, side, side))
    centres = (torch.arange(side) + 0.5) / side
    with Path(__file__).with_name("heads.csv").open() as file:
        for row in csv.DictReader(file):
            x, y, radius = (float(row[key]) for key in ("x", "y", "radius"))
            inside = ((radius - torch.hypot(centres - x, centres[:, None] - y)) * side + 0.8).clamp(0, 1)
            maps[names.index(row["photograph"])][int(row["part"] == "eye")].clamp_(min=inside * (radius > 0))
    return maps


def teacher_features(pictures: Tensor) -> Tensor:
    teacher = timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, img_size=TEACHER_SIDE).eval()
    with torch.no_grad(), torch.autocast("cpu"):
        seen = ((resize(some, (TEACHER_SIDE, TEACHER_SIDE)) - 0.45) / 0.225 for some in pictures.split(4))
        return torch.cat([teacher.forward_intermediates(x, 1, norm=True, intermediates_only=True)[0] for x in seen])


def taught(features: Tensor, labels: dict[int, Tensor]) -> Tensor:
    """The maps of every picture, as a probe of the teacher's features marks them."""
    probe, known, wanted = nn.Conv2d(features.shape[1], 2, 1), features[list(labels)], torch.stack([*labels.values()])
    lbfgs, known = torch.optim.LBFGS(probe.parameters(), max_iter=150, line_search_fn="strong_wolfe"), known.float()

    def loss() -> Tensor:
        lbfgs.zero_grad()
        value = F.binary_cross_entropy_with_logits(probe(known), wanted) + DECAY * probe.weight.square().sum()
        value.backward()
        return value

    lbfgs.step(loss)
    with torch.no_grad():  # its doubts are not passed on
        return torch.cat([(2 * probe(some.float()) + 0.5).sigmoid() for some in features.split(32)])


def pretrained() -> HeadFinder:
    """A finder whose body is MobileNetV2's."""
    finder, mobilenet = HeadFinder(), timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True).eval()
    layers = [each for each in mobilenet.modules() if isinstance(each, nn.Conv2d | nn.BatchNorm2d)]
    own = [each for each in finder.body.modules() if isinstance(each, nn.Conv2d)]
    for convolution, theirs, norm in zip(own, layers[::2], layers[1::2], strict=False):
        convolution.load_state_dict(fuse_conv_bn_eval(theirs, norm).state_dict())
    finder.body.requires_grad_(False)
    return finder


def crops(pictures: Tensor, maps: Tensor) -> tuple[Tensor, Tensor]:
    """Zoomed, tilted, mirrored and recoloured. Half of them are near an eye."""
    eyes = maps[:, 1].flatten(1)
    near = torch.multinomial(eyes.amax(1) ** 4, BATCH // 2)
    chosen, side = torch.cat([near, torch.randint(len(maps), (BATCH // 2,))]), maps.shape[-1]
    uniform, place = torch.rand(9, BATCH) * 2 - 1, torch.multinomial(eyes[near] ** 2, 1)[:, 0]
    zoom, tilt, centre = 0.6 * 1.9 ** uniform[0], 0.6 * uniform[1] ** 3, 0.4 * uniform[2:4]
    centre[:, : len(near)] = (
        centre[:, : len(near)] * zoom[: len(near)] + torch.stack([place % side, place // side]) * 2 / side - 1
    )
    cos, sin, mirror = zoom * tilt.cos(), zoom * tilt.sin(), uniform[4].sign()
    matrix = torch.stack([cos * mirror, -sin, centre[0], sin * mirror, cos, centre[1]], 1).view(-1, 2, 3)
    picture, wanted = (
        F.grid_sample(each[chosen], F.affine_grid(matrix, [BATCH, 1, n, n], False), "bilinear", "reflection", False)
        for each, n in ((pictures, CROP), (maps, CROP // 8))
    )
    saturation, gamma, gain = uniform[5:8, :, None, None, None]
    picture = torch.lerp(luma(picture), picture, 0.8 + 0.7 * saturation).clamp(0, 1) ** (0.5 * gamma).exp()
    return (picture * (0.9 + 0.3 * gain + 0.08 * torch.randn(BATCH, 3, 1, 1))).clamp(0, 1), wanted


def trained(finder: HeadFinder, pictures: Tensor, maps: Tensor) -> HeadFinder:
    adam = torch.optim.AdamW(finder.reader.parameters(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, 4e-3, total_steps=STEPS)
    for _ in range(STEPS):
        picture, wanted = crops(pictures, maps)
        adam.zero_grad()
        F.binary_cross_entropy_with_logits(finder(picture), wanted, pos_weight=RARITY).backward()
        adam.step()
        schedule.step()
    return finder


if __name__ == "__main__":
    torch.manual_seed(0)
    folder = Path(sys.argv[1])
    photographs = Photographs.from_folder(folder).pixels / 255
    labelled = marked([path.name for path in list_images(folder)], TEACHER_SIDE // TEACHER_PATCH)
    made = trained(pretrained(), photographs, taught(teacher_features(photographs), labelled))
    save_file({name: value.half().contiguous() for name, value in made.state_dict().items()}, WEIGHTS)
