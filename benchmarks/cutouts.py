"""Cut-outs from plain backgrounds, against their true masks."""

import io
from pathlib import Path

import numpy as np
from measuring import at_least, row
from PIL import Image, ImageChops, ImageFilter

from comfyui_atelier.core.collage.library.cutouts import flooded
from comfyui_atelier.core.files.images import read_image


def overlap(path: Path) -> float:
    truth = np.asarray(read_image(path.with_suffix(".mask.png")).convert("L")) > 127
    cutout = flooded(read_image(path))
    found = np.asarray(cutout.getchannel("A")) > 127 if cutout else ~np.ones_like(truth)
    return (found & truth).sum() / (found | truth).sum()


TABLES = ("#f4f2ee", "#d8d8d8", "#e8dcc4", "#bcd0e0", "#ffffff")


def on_a_table(cutout: Image.Image, rng: np.random.Generator) -> tuple[Image.Image, np.ndarray]:
    """A noisy JPEG of the cut-out with a soft cast shadow, and its true mask."""
    sheet = Image.new("RGBA", (2 * max(cutout.size),) * 2)
    sheet.paste(cutout, ((sheet.width - cutout.width) // 2, (sheet.height - cutout.height) // 2))
    sheet = sheet.resize((800, 800))
    cast = ImageChops.offset(sheet.getchannel("A"), *map(int, rng.uniform(15, 50, 2) * (rng.choice([-1, 1]), 1)))
    shadow = np.asarray(cast.filter(ImageFilter.GaussianBlur(rng.uniform(8, 22))))[..., None] / 255
    table = np.asarray(Image.new("RGB", sheet.size, rng.choice(TABLES))) * (1 - rng.uniform(0.3, 0.55) * shadow)
    alpha = np.asarray(sheet)[..., 3:] / 255
    pixels = table + (np.asarray(sheet)[..., :3] - table) * alpha + rng.normal(0, 1.5, table.shape)
    stream = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(stream, "JPEG", quality=88)
    return Image.open(stream), alpha[..., 0] > 0.5


def area_ratio(image: Image.Image, truth: np.ndarray) -> float:
    cutout = flooded(image)
    return float((np.asarray(cutout.getchannel("A")) > 127).sum() / truth.sum()) if cutout else 0.0


def run(data: Path, _: float) -> None:
    scores = {path.stem: overlap(path) for path in sorted((data / "plain-background").glob("*.jpg"))}
    at_least("cut-outs from plain backgrounds, mean IoU", float(np.mean(list(scores.values()))), 0.95)
    row("the worst of them", f"{min(scores.values()):.3f}")
    rng, objects = np.random.default_rng(0), sorted((data / "patches").glob("*/*.png"))[5::10]
    ratios = [area_ratio(*on_a_table(read_image(path), rng)) for path in objects]
    at_least("of 20 with a cast shadow, those with an area within 10%", sum(abs(each - 1) < 0.1 for each in ratios), 18)
