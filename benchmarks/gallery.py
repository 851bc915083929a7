"""Makes the docs' pictures and the templates' thumbnails: `python benchmarks/gallery.py DATA [PART ...]`."""

import sys
from pathlib import Path

import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.artwork import Blend
from comfyui_atelier.core.imaging.pictures import cover, from_image, to_image
from comfyui_atelier.core.imaging.samples import sample

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "build" / "benchmarks"  # left by the collage benchmarks
FREE_ARTIST = Path(__file__).parent / "ink-free.safetensors"  # trained as weights/README.md says


def sheet(name: str, cells: list[tuple[str, Tensor]], columns: int, size: tuple[int, int]) -> None:
    (height, width), gap = size, 6
    rows = -(-len(cells) // columns)
    page = Image.new("RGB", (columns * (width + gap) - gap, rows * (height + gap) - gap), "white")
    for index, (label, picture) in enumerate(cells):
        cell = to_image(cover(picture, size))
        ImageDraw.Draw(cell).text(
            (8, 6), label, "white", ImageFont.load_default(16), stroke_width=2, stroke_fill="black"
        )
        page.paste(cell, (index % columns * (width + gap), index // columns * (height + gap)))
    page.save(ROOT / "docs" / "pictures" / f"{name}.jpg", quality=86)


def thumbnail(template: str, *pictures: Tensor) -> None:
    strips = [cover(picture, (400, 400)).chunk(len(pictures), 3)[index] for index, picture in enumerate(pictures)]
    to_image(torch.cat(strips, 3)).save(ROOT / "workflows" / f"{template}.jpg", quality=85)


def photograph(data: Path, name: str) -> Tensor:
    return core.load_picture(next((data / "photos" / "test").glob(f"*{name}*")))


def painted(subject: Tensor, artist: core.Artist, **settings: object) -> Tensor:
    return core.render_artwork(core.paint(subject, artist, core.PaintSettings(**settings)))


def media(data: Path) -> None:
    subjects = {
        "lake": photograph(data, "sherburne"),
        "dog": photograph(data, "dog"),
        "astronaut": from_image(sample("astronaut")),
    }
    for name, subject in subjects.items():
        subject = cover(subject, (512, 512))
        paintings = [(medium, painted(subject, core.load_artist(medium), size=2048)) for medium in core.MEDIA]
        top, left = {"lake": (520, 500), "dog": (560, 760), "astronaut": (260, 660)}[name]
        crops = [
            (f"{medium}, detail", picture[..., top : top + 480, left : left + 480]) for medium, picture in paintings
        ]
        sheet(name, [("photograph", subject), *paintings], 3, (560, 560))
        sheet(f"{name}-details", crops, 5, (480, 480))


def learned(data: Path) -> None:
    subject, ink = cover(photograph(data, "dog"), (576, 576)), core.load_artist("ink")
    free = core.load_artist(FREE_ARTIST)
    artists = {"classic technique": core.Artist(ink.medium), "shipped artist": ink, "trained at a low beta": free}
    sheet("learned", [(label, painted(subject, artist, size=1200)) for label, artist in artists.items()], 3, (600, 600))


def inspirations(data: Path) -> None:
    subject, oil = cover(photograph(data, "dog"), (512, 512)), core.load_artist("oil")
    textures = [from_image(sample(name)) for name in ("gravel", "brick", "grass")] + [photograph(data, "waves")]
    dreams = [core.imagine(subject, each, core.ImagineSettings(effort="draft", scale=1.5)) for each in textures]
    paintings = [painted(dream, oil, strokes=6000, size=1000) for dream in dreams]
    rows = ("inspiration", textures), ("imagination", dreams), ("painting", paintings)
    sheet("inspirations", [(label, picture) for label, pictures in rows for picture in pictures], 4, (440, 440))
    thumbnail("Four inspirations", *paintings)
    thumbnail("Paint from an inspiration", dreams[0], paintings[0])


def collages(data: Path) -> None:
    def made(library: str, target: Tensor | None = None, **settings: object) -> Tensor:
        cutouts = core.Library.from_folder(data / "patches" / library)
        return core.render_artwork(core.make_collage(cutouts, core.CollageSettings(**settings), target=target).artwork)

    dog = cover(photograph(data, "dog"), (512, 512))
    blends = [(blend, made("fruit", dog, blend=blend)) for blend in Blend.__args__]
    sheet("blends", [("target", dog), *blends], 3, (560, 560))
    few, many = (
        made("plants", prompt="a bull", count=40),
        core.load_picture(RESULTS / "a bull 0 default.png"),
    )
    sheet("counts", [("40 patches", few), ("300 patches", many)], 2, (840, 840))


def prompts(_: Path) -> None:
    from collage import JOBS, UNSEEN

    pictures = {prompt: core.load_picture(RESULTS / f"{prompt}.png") for prompt in UNSEEN}
    sheet("prompts", list(pictures.items()), 5, (400, 400))
    tuned = [(prompt, core.load_picture(RESULTS / f"{prompt} 0 default.png")) for prompt in list(JOBS)[:2]]
    sheet("close", tuned, 2, (1024, 1024))
    sheet("landscape", [("", core.load_picture(RESULTS / "composition.png"))], 1, (1024, 1024))
    thumbnail("Collage from a prompt", pictures["a teapot"])
    thumbnail("Edit a collage", pictures["a sailing ship"])


def banner(data: Path) -> None:
    cells = [
        painted(cover(photograph(data, name), (576, 576)), core.load_artist(medium), size=800)
        for name, medium in (("dog", "oil"), ("sherburne", "watercolour"))
    ]
    cells += [
        painted(from_image(sample("astronaut")), core.load_artist("ink"), size=800),
        core.load_picture(RESULTS / "a teapot.png"),
    ]
    sheet("banner", list(zip(("oil", "watercolour", "ink", "a teapot, from fruit"), cells, strict=True)), 4, (480, 480))


def thumbnails(_: Path) -> None:
    coffee, astronaut, ink = from_image(sample("coffee")), from_image(sample("astronaut")), core.load_artist("ink")
    thumbnail("Paint a photograph", painted(coffee, core.load_artist("oil")))
    drawing = painted(astronaut, ink, effort="instant", size=1024)
    thumbnail("Decode a painting", drawing, core.decode(drawing, ink))
    wash = core.paint(coffee, core.load_artist("watercolour"), core.PaintSettings(strokes=300))
    pasted = core.make_collage(None, core.CollageSettings(count=160, steps=150), target=coffee, resume=wash).artwork
    lines = core.PaintSettings(strokes=2500, broadest=0.5, finest=0.5)
    thumbnail("Mixed media", core.render_artwork(core.paint(coffee, ink, lines, over=pasted)))


PARTS = {part.__name__: part for part in (media, learned, inspirations, collages, prompts, banner, thumbnails)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        PARTS[name](Path(sys.argv[1]))
