"""Cut-outs from plain backgrounds, against their true masks."""

from pathlib import Path

import numpy as np
from measuring import at_least, row

from comfyui_atelier.core.collage.library.cutouts import flooded
from comfyui_atelier.core.files.images import read_image


def overlap(path: Path) -> float:
    truth = np.asarray(read_image(path.with_suffix(".mask.png")).convert("L")) > 127
    cutout = flooded(read_image(path))
    found = np.asarray(cutout.getchannel("A")) > 127 if cutout else ~np.ones_like(truth)
    return (found & truth).sum() / (found | truth).sum()


def run(data: Path, _: float) -> None:
    scores = {path.stem: overlap(path) for path in sorted((data / "plain-background").glob("*.jpg"))}
    at_least("cut-outs from plain backgrounds, mean IoU", float(np.mean(list(scores.values()))), 0.95)
    row("the worst of them", f"{min(scores.values()):.3f}")
