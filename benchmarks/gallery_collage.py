"""Makes the pictures in docs/collage.md.

python benchmarks/run.py DATA figures    # whose results are among them
python benchmarks/gallery_collage.py DATA [PART...]
"""

import sys
from pathlib import Path

from collage import COMPOSITION, FIGURES, library, made
from gallery import RESULTS, photograph, sheet
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.imaging.pictures import cover, from_image, opaque, shrink
from comfyui_atelier.core.imaging.samples import sample

_WITHOUT_PEOPLE = (
    "dog", "sumac", "canyon-wren", "waves", "spices", "otters", "sherburne", "gb82_city", "tea-gardens", "flowers",
    "path", "osprey", "bulb", "gb82_sunset", "singaporean", "beacon",
)  # fmt: skip


def picture(*given: object, **settings: object) -> Tensor:
    return opaque(core.render_artwork(made(*given, **settings)))


def figures(_: Path) -> None:
    cells = {name: core.load_picture(RESULTS / f"{name} 0.png") for name in FIGURES}
    sheet("collage-figures", list(cells.items()), 5, (380, 380))


def close(data: Path) -> None:
    rooster, owl = picture(prompt="a rooster"), picture(library(data, "fruit"), prompt="an owl")
    sheet("collage-close", [("a rooster", rooster), ("an owl, from fruit", owl)], 2, (900, 900))


def scenes(_: Path) -> None:
    prompts = "a fishing village at dusk, with gulls overhead", "a fox asleep in the snow at night"
    cells = [(prompt, picture(prompt=prompt)) for prompt in prompts]
    cells.append(("3 x 3 regions", picture(None, {"regions": core.grid_regions(COMPOSITION)})))
    sheet("collage-scenes", cells, 3, (600, 600))


def pictures(data: Path) -> None:
    face, dog = from_image(sample("astronaut"))[..., 20:230, 120:330], cover(photograph(data, "dog"), (512, 512))
    in_paper, fruit = picture(None, {"target": face}), library(data, "fruit", "plants")
    cells = [in_paper, picture(fruit, {"target": face}), picture(fruit, {"target": dog})]
    sheet("collage-pictures", [("", each) for each in cells], 3, (660, 660))


def shapes(data: Path) -> None:
    word, heart = Image.new("L", (900, 900)), Image.new("L", (900, 900))
    font = ImageFont.load_default(440)
    ImageDraw.Draw(word).text((450, 450), "LO\nVE", 255, font, "mm", spacing=-50, stroke_width=24)
    for left in (45, 420):
        ImageDraw.Draw(heart).ellipse((left, 90, left + 435, 510), 255)
    ImageDraw.Draw(heart).polygon([(87, 427), (813, 427), (450, 855)], 255)
    views = [shrink(photograph(data, name), 400) for name in _WITHOUT_PEOPLE]
    prints = core.Library.from_pictures(views, settings=core.LibrarySettings(method="whole", border=0.04))
    fish = picture(None, {"guide": from_image(sample("doodle"))}, prompt="a goldfish")
    letters = picture(library(data, "fruit"), {"shape": from_image(word)})
    cells = [("a doodle", fish), ("a word", letters), ("photographs", picture(prints, {"shape": from_image(heart)}))]
    sheet("collage-shapes", cells, 3, (600, 600))


PARTS = {part.__name__: part for part in (figures, close, scenes, pictures, shapes)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        PARTS[name](Path(sys.argv[1]))
