"""The imagination, against plain Gatys on the same objective."""

from pathlib import Path

import torch
from measuring import at_most, keep, photographs, row, timed
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.imagination import transfer as imagination
from comfyui_atelier.core.objectives.style import StyleLoss, load_vgg

CPU = core.Studio("cpu")
PAIRS = ((4, 9), (13, 23))  # subject and inspiration, among the test photographs


class FullPrecision(core.Studio):
    def model(self, key: object, build: object) -> object:
        return super().model((key, "fp32"), lambda: build().float())


def plain_gatys(loss: StyleLoss, subject: Tensor, losses: list[float]) -> Tensor:
    """fp32, L-BFGS, one scale, 200 evaluations, from the subject. Each evaluation's loss joins `losses`."""
    picture = subject.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([picture], max_iter=200, max_eval=200, tolerance_grad=0, tolerance_change=0)

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        value = loss(picture) * 1e4  # L-BFGS drops curvature under a fixed threshold
        value.backward()
        losses.append(value.item() / 1e4)
        return value

    optimiser.step(evaluate)
    return picture.detach().clamp(0, 1)


def run(data: Path, y: float) -> None:
    small, settings, size = photographs(data, 256), core.ImagineSettings(), (256, 256)
    load_vgg(CPU)
    for first, second in PAIRS:
        subject = small[first]
        sources = [(imagination.match_colours(small[second], subject), 1.0)]
        loss = imagination.objective(subject, sources, size, settings, FullPrecision("cpu"), rows=256)
        losses: list[float] = []
        theirs, baseline = timed(lambda: plain_gatys(loss, subject, losses))  # noqa: B023
        ladder = imagination.ladder_for(size, "normal")
        ours, picture = timed(lambda: imagination.transfer(subject, sources, ladder, settings, CPU))  # noqa: B023
        reached, wanted = float(loss(picture)), float(loss(baseline))
        figure = f"{reached:.3f} in {ours / y:.1f} Y: {theirs / ours:.1f}× sooner"
        row(
            "256², the loss reached",
            figure,
            f"plain Gatys's {wanted:.3f}, 6× sooner than its {theirs / y:.0f} Y",
            reached <= wanted and theirs >= 6 * ours,
        )
        if reached > wanted:
            share = sum(value > reached for value in losses) / len(losses)
            row("plain Gatys passes that loss after", f"{share * theirs / y:.0f} Y: {share * theirs / ours:.1f}× ours")

    large = photographs(data)
    for effort, budget in (("draft", 15), ("normal", 80)):
        took, picture = timed(
            lambda effort=effort: core.imagine(large[4], large[9], settings.but(effort=effort), studio=CPU)
        )
        keep(f"imagination {effort}", picture)
        at_most(f"a 512² picture, `{effort}`", took / y, budget, "Y")
