"""Makes the gallery and the banner: `python benchmarks/gallery.py DATA [PART ...]`."""

import sys
from pathlib import Path

import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.imaging.pictures import blur, cover, from_image, luma, opaque, output_size, to_image
from comfyui_atelier.core.imaging.samples import sample
from comfyui_atelier.core.painting.media import TRADITIONAL
from comfyui_atelier.core.painting.styles import STYLES
from comfyui_atelier.core.render.artworks import render_image
from comfyui_atelier.core.render.view import View

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "build" / "benchmarks"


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
    page.save(ROOT / "docs" / "pictures" / f"{name}.jpg", quality=88)


def photograph(data: Path, name: str) -> Tensor:
    return core.load_picture(next((data / "photos" / "test").glob(f"*{name}*")))


def painted(subject: Tensor, artist: core.Artist, **settings: object) -> Tensor:
    return core.render_artwork(core.paint(subject, artist, core.PaintSettings(**settings)))


def detail(artwork: core.Artwork, size: int, x: float, y: float, side: int) -> Tensor:
    """A square at 100% of a render of this size, around a place given in shares of its sides."""
    height, width = canvas = output_size(artwork.size, size)
    window = View(canvas, (side, side), round(y * height - side / 2), round(x * width - side / 2))
    return from_image(render_image(artwork, size, window=window))


def media(data: Path) -> None:
    subjects = {
        "astronaut": (from_image(sample("astronaut"))[..., :400, 30:430], 0.49, 0.31),
        "dog": (photograph(data, "dog"), 0.47, 0.37),
        "lake": (photograph(data, "sherburne"), 0.38, 0.38),
    }
    for name, (subject, x, y) in subjects.items():
        subject = cover(subject, (min(subject.shape[2:]),) * 2)
        artworks = {medium: core.paint(subject, core.load_artist(medium)) for medium in TRADITIONAL}
        paintings = [(medium, core.render_artwork(artwork, 1280)) for medium, artwork in artworks.items()]
        sheet(name, [*paintings, ("fauve", painted(subject, core.load_artist("fauve"), size=1280))], 3, (640, 640))
        details = [(medium, detail(artworks[medium], 2048, x, y, 480)) for medium in list(artworks)[:4]]
        sheet(f"{name}-details", details, 4, (480, 480))
        if name == "dog":
            prints = [(medium, detail(artworks[medium], 9449, x, y, 960)) for medium in ("oil", "watercolour")]
            sheet("print", prints, 2, (960, 960))


def _drawn(*shapes: tuple[str, list[tuple[float, float]]]) -> Tensor:
    """A mask of ellipses and lines, whose points are in shares of the side."""
    page = Image.new("L", (512, 512))
    for shape, points in shapes:
        getattr(ImageDraw.Draw(page), shape)([(512 * x, 512 * y) for x, y in points], 255, width=5)
    return from_image(page)[:, :1]


def controls(data: Path) -> None:
    dog, lake = (cover(photograph(data, name), (768, 768)) for name in ("dog", "sherburne"))
    oil, watercolour, ink = map(core.load_artist, ("oil", "watercolour", "ink"))
    head, collar = _drawn(("ellipse", [(0.14, 0.1), (0.86, 0.9)])), _drawn(("ellipse", [(0.62, 0.5), (0.98, 0.99)]))
    turns = torch.linspace(0, 16, 200)
    spiral = _drawn(("line", [(0.6 + float(t * t.cos()) / 30, 0.25 + float(t * t.sin()) / 30) for t in turns]))
    gravel = luma(from_image(sample("gravel")))
    sponge = 1 - (8 * (gravel - 0.36)).clamp(0, 1) * blur(_drawn(("ellipse", [(0.3, 0.1), (0.7, 0.9)])), 8.0)
    wall = 0.75 + 0.25 * from_image(sample("brick"))

    def paint(subject: Tensor, artist: core.Artist, given: dict | None = None, **settings: object) -> core.Artwork:
        return core.paint(subject, artist, core.PaintSettings(**settings), **given or {})

    loose, wash = paint(dog, oil, looseness=1), paint(dog, watercolour, looseness=1)
    sponged = oil.with_medium(core.with_brushes(oil.medium, [sponge.expand(-1, 3, -1, -1)]))
    sheets = {
        "looseness": {
            "looseness 0": paint(dog, oil, looseness=0),
            "looseness 1": loose,
            "looseness 1, focus on the collar": paint(dog, oil, {"focus": collar}, looseness=1),
        },
        "edges": {
            "vignette 0.7": paint(dog, watercolour, vignette=0.7),
            "oil over watercolour, in an oval mask": paint(dog, oil, {"mask": head, "over": wash}),
            "the same with a stencil": paint(dog, oil, {"mask": head, "over": wash}, edge="stencil"),
        },
        "direction": {
            "direction 60": paint(lake, oil, {"direction": 60.0}, direction_strength=1),
            "direction from a spiral": paint(lake, oil, {"direction": spiral}, direction_strength=1),
            "sienna ink, 4,000 strokes, direction 45": paint(
                dog, ink.with_medium(ink.medium.but(palette="sienna")), {"direction": 45.0}, strokes=4000
            ),
        },
        "scans": {
            "a brush scan": sponge,
            "oil with that brush": paint(lake, sponged),
            "watercolour on a picture of a wall": paint(lake, watercolour, {"paper": wall}, vignette=0.5),
        },
        "revising": {
            "relief 0.6, lit from the right": core.revise(loose, core.ReviseSettings(relief=0.6, light=0)),
            "a buff ground": core.revise(wash, core.ReviseSettings(ground="#e8d3a8")),
            "the collar repainted finer": paint(dog, oil, {"mask": collar, "over": loose}, repaint=True, looseness=0),
        },
    }
    for name, cells in sheets.items():
        pictures = {label: e if isinstance(e, Tensor) else core.render_artwork(e, 1280) for label, e in cells.items()}
        sheet(name, list(pictures.items()), 3, (640, 640))


def styles(data: Path) -> None:
    dog = cover(photograph(data, "dog"), (576, 576))
    cells = [(name, painted(dog, core.load_artist(name), size=900)) for name in STYLES]
    sheet("styles", cells, 4, (440, 440))


def learned(data: Path) -> None:
    subjects = from_image(sample("astronaut"))[..., :400, 30:430], cover(from_image(sample("cat")), (400, 400))
    cells = []
    for number, name in enumerate(STYLES):
        subject, artist = subjects[number // 2 % 2], core.load_artist(name)
        trained = painted(subject, artist, size=768)
        classic = painted(subject, core.Artist(artist.medium), size=768)
        cells += [(f"{name}: classic", classic), ("trained", trained), ("decoded", core.decode(trained, artist))]
    sheet("learned", cells, 6, (290, 290))


def invented(data: Path) -> None:
    """It takes 15 minutes, unless the artists are already in build/benchmarks."""
    artists = [core.invent(RESULTS / f"seed-{seed}.safetensors", core.TrainSettings(seed=seed)) for seed in range(5)]
    dog = cover(photograph(data, "dog"), (576, 576))
    sheet("invented", [(f"seed {n}", painted(dog, each, size=768)) for n, each in enumerate(artists)], 5, (360, 360))


def inspirations(data: Path) -> None:
    subject, oil = cover(photograph(data, "dog"), (512, 512)), core.load_artist("oil")
    textures = [from_image(sample(name)) for name in ("gravel", "brick", "grass", "galaxies")]
    dreams = [core.imagine(subject, each, core.ImagineSettings(effort="draft", scale=1.5)) for each in textures]
    paintings = [core.render_artwork(core.paint(subject, oil, imagination=dream), 1000) for dream in dreams]
    rows = ("inspiration", textures), ("imagination", dreams), ("painting", paintings)
    sheet("inspirations", [(label, picture) for label, pictures in rows for picture in pictures], 4, (440, 440))


def banner(data: Path) -> None:
    subjects = (
        from_image(sample("astronaut"))[..., :400, 30:430],
        photograph(data, "sherburne"),
        photograph(data, "dog"),
    )
    cells = [
        (medium, painted(cover(subject, (768, 768)), core.load_artist(medium), size=960))
        for subject, medium in zip(subjects, ("oil", "watercolour", "poster"), strict=True)
    ]
    collage = opaque(core.render_artwork(core.make_collage(None, core.CollageSettings(prompt="a rooster")).artwork))
    sheet("banner", [*cells, ("a collage of a rooster", collage)], 4, (480, 480))


PARTS = {part.__name__: part for part in (media, controls, styles, learned, invented, inspirations, banner)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        PARTS[name](Path(sys.argv[1]))
