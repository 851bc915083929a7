"""The imagination, against release 0.1.0's and against plain Gatys."""

import functools
import statistics
from pathlib import Path

import torch
from measuring import at_most, keep, photographs, row, timed
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.imagination.colours import match_colours
from comfyui_atelier.core.imagination.pyramid import pyramid_for
from comfyui_atelier.core.imagination.transfer import objective, transfer
from comfyui_atelier.core.imaging.pictures import blur
from comfyui_atelier.core.objectives.style import Style, StyleLoss, features, load_vgg

CPU = core.Studio("cpu")
# Subject and inspiration, among the test photographs. The steps were tuned on 4, 9, 13 and 23, so those are left out.
PAIRS = ((0, 12), (6, 18), (10, 2), (16, 20))
RELEASED = (22.8, 29.8, 24.8, 43.4)  # the % of the style distance that release 0.1.0 leaves of each, in bf16
LAYERS = (0.5, 1.0, 1.0, 0.7)  # the weights of relu1_1 to relu4_1
SIDE, EVALUATIONS = 256, 200
TARGETS = {torch.bfloat16: 20, torch.float32: 60}  # in Y, for a 512² picture on defaults


def plain_gatys(loss: StyleLoss, subject: Tensor) -> list[float]:
    """The loss at each evaluation of torch's L-BFGS, at one scale, from the subject."""
    picture, losses = subject.clone().requires_grad_(), []
    optimiser = torch.optim.LBFGS(
        [picture], max_iter=EVALUATIONS, max_eval=EVALUATIONS, tolerance_grad=0, tolerance_change=0
    )

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        value = loss(picture) * 1e4  # L-BFGS drops curvature under a fixed threshold
        value.backward()
        losses.append(value.item() / 1e4)
        return value

    optimiser.step(evaluate)
    return losses


def against_gatys(subject: Tensor, inspiration: Tensor) -> str:
    """Both are judged by the same loss on VGG itself, which plain Gatys follows throughout."""
    settings, size = core.ImagineSettings(), (SIDE, SIDE)
    styles = [Style(match_colours(inspiration, subject), 1.0)]
    loss = objective(subject, styles, size, settings, CPU, load_vgg(CPU), rows=SIDE)
    theirs, losses = timed(lambda: plain_gatys(loss, subject))
    ours, picture = timed(lambda: transfer(subject, styles, pyramid_for(size, "normal"), settings, CPU))
    reached = float(loss(picture))
    needed = next((count for count, value in enumerate(losses, 1) if value <= reached), None)
    sooner = f"{'' if needed else 'over '}{(needed or len(losses)) / len(losses) * theirs / ours:.1f}× sooner"
    return f"a loss of {reached:.3f}, {sooner} than plain Gatys, whose best is {min(losses):.3f}"


def gatys(data: Path, _: float) -> None:
    small = photographs(data, SIDE)
    for subject, inspiration in PAIRS:
        row(f"{SIDE}², {subject} in the texture of {inspiration}", against_gatys(small[subject], small[inspiration]))


def style_distance_left(picture: Tensor, subject: Tensor, inspiration: Tensor) -> float:
    """As a share of the subject's own, by VGG itself. It is release 0.1.0's style term, on the finished picture."""
    with torch.no_grad():
        pictures = blur(match_colours(inspiration, subject), 0.7), picture, subject
        wanted, *found = (features(load_vgg(CPU), each, each.shape[2]).grams for each in pictures)
    after, before = (
        sum(w * (a - b).square().sum() / b.square().sum() for w, a, b in zip(LAYERS, grams, wanted, strict=True))
        for grams in found
    )
    return float(after / before)


def run(data: Path, y: float) -> None:
    load_vgg(CPU)
    every, times = photographs(data), []
    for pair, released in zip(PAIRS, RELEASED, strict=True):
        subject, inspiration = (every[number] for number in pair)
        took, picture = timed(functools.partial(core.imagine, subject, inspiration, studio=CPU))
        keep(f"imagination {pair[0]}", picture)
        left = 100 * style_distance_left(picture, subject, inspiration)
        at_most("the style distance left by {} in the texture of {}".format(*pair), left, released, "%")
        times.append(took)
    at_most("a 512² picture, `normal`", statistics.median(times) / y, TARGETS[CPU.dtype], "Y")
    took, picture = timed(lambda: core.imagine(subject, inspiration, core.ImagineSettings(effort="draft"), studio=CPU))
    keep("imagination draft", picture)
    row("a 512² picture, `draft`", f"{took / y:.3g} Y")
