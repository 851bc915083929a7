"""How paintings look, as far as a figure can say: the likeness of faces, and whether the proof is the print."""

import csv
import statistics
from pathlib import Path

import numpy as np
from measuring import at_least, keep, row
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from comfyui_atelier import core
from comfyui_atelier.core.files.images import read_image
from comfyui_atelier.core.render.artworks import render_image

CPU = core.Studio("cpu")
PROOFS = ("gb82_dog.jpg", "gb82_city.jpg")  # 576 px, the smallest of the test photographs


def _face(image: Image.Image, box: list[float]) -> np.ndarray:
    return np.asarray(image.resize((128, 128), Image.Resampling.LANCZOS, tuple(box)))


def likeness(data: Path, _: float) -> None:
    scores, oil = [], core.load_artist("oil")
    for face in csv.DictReader((data / "portraits" / "faces.csv").read_text().splitlines()):
        photograph, box = (
            read_image(data / face["file"]),
            [int(face[side]) for side in ("left", "top", "right", "bottom")],
        )
        painting = render_image(core.paint(photograph, oil, core.PaintSettings(size=1024), studio=CPU), studio=CPU)
        keep(f"likeness {Path(face['file']).stem}", painting)
        painted = _face(painting, [side * painting.width / photograph.width for side in box])
        scores.append(structural_similarity(_face(photograph, box), painted, channel_axis=2))
        at_least(f"likeness, {face['file']}", scores[-1], 0.65)
    at_least("their mean", statistics.mean(scores), 0.72)


def proof(data: Path, _: float) -> None:
    for name in core.MEDIA:
        scores = []
        for file in PROOFS:
            artwork = core.paint(core.load_picture(data / "photos" / "test" / file), core.load_artist(name), studio=CPU)
            small, large = (render_image(artwork, size, studio=CPU) for size in (0, 8192))
            shrunk = large.resize(small.size, Image.Resampling.LANCZOS)
            scores.append(peak_signal_noise_ratio(np.asarray(shrunk), np.asarray(small)))
        row(
            f"`{name}` against its print",
            " and ".join(f"{each:.1f}" for each in scores) + " dB",
            "32 dB",
            min(scores) >= 32,
        )
