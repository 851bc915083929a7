"""Makes the picture at the top of each node's help page, by running that node in a real ComfyUI.

Given the names of templates, it makes their thumbnails instead. Given those of nodes, it makes only their pictures.
"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
from browsing import Tab, chromium
from comfy_server import ROOT, Server
from PIL import Image, ImageDraw, ImageOps

from comfyui_atelier.core.collage.guides import drawings
from comfyui_atelier.core.imaging.pictures import on_white, to_image

PICTURES = ROOT / "web" / "docs" / "pictures"
_WIDTH, _GAP = 480, 6  # px; the Info panel is narrower still
_THUMBNAIL_SIDE = 400  # px


def _node(kind, **inputs):
    return f"Atelier{kind}", inputs


def _painted(subject="coffee", **inputs):
    return _node("BrushArtist", subject=[subject, 0], size=512, **inputs)  # with few strokes, so that they show small


def _close_up(painting):
    crop = {"image": [f"large {painting}", 0], "x": 800, "y": 500, "width": 390, "height": 260}
    large = _node("RenderArtwork", artwork=[painting, 1], size=1536)
    return {f"large {painting}": large, f"close to {painting}": ("ImageCrop", crop)}


_GRAPH = {
    **{name: _node("SamplePhotograph", name=name) for name in ("cat", "coffee", "rocket", "grass", "gravel", "brick")},
    "oil": _painted(style="oil", strokes=500),
    "watercolour": _painted(style="watercolour", strokes=400),
    "ink": _painted(style="ink", strokes=1500),
    "dabs": _painted(style="dabs", strokes=1500),
    **{name: _painted(style=name) for name in ("poster", "woodcut", "fauve")},
    "invented": _painted("cat", style="linocut", inks="#2b1440 #0c7f7a #ffb27a"),
    "sheet": _node("StyleSheet", subject=["cat", 0]),
    "inked cat": _painted("cat", style="ink", strokes=2500),
    "decoded": _node("Decoder", painting=["inked cat", 0], artist=["inked cat", 2]),
    "blue": _node("Medium", palette_size=8, based_on="ink", **{"based_on.palette": "navy", "based_on.ground": "wheat"}),
    "in blue": _painted(medium=["blue", 0], strokes=1500),
    "scans": ("LoadImage", {"image": "scans.png"}),
    "brushes": _node("BrushScans", scans=["scans", 0], style="oil"),
    "own brushes": _painted(medium=["brushes", 0], strokes=250),
    "thick": _node("RevisePainting", artwork=["oil", 1], relief=1),
    "thin": _node("RevisePainting", artwork=["oil", 1], relief=0),
    **_close_up("oil"),
    **_close_up("thin"),
    **_close_up("thick"),
    "film": _node("Timelapse", artwork=["oil", 1], frames=6, size=256),
    **{
        f"view {at}": ("ImageCrop", {"image": ["coffee", 0], "x": 30 * at, "y": 20, "width": 480, "height": 320})
        for at in range(4)
    },
    **{f"views {at}": ("ImageBatch", {"image1": [f"view {at}", 0], "image2": [f"view {at + 1}", 0]}) for at in (0, 2)},
    "pan": ("ImageBatch", {"image1": ["views 0", 0], "image2": ["views 2", 0]}),
    "animated": _node("VideoArtist", frames=["pan", 0], strokes=400),
    "imagined": _node("StyleTransferImagination", subject=["cat", 0], inspiration=["gravel", 0], effort="draft"),
    "more": _node("Inspiration", image=["grass", 0], weight=1),
    "mixed": _node(
        "StyleTransferImagination", subject=["cat", 0], inspiration=["brick", 0], mix=["more", 0], effort="draft"
    ),
    "compared": _node("Dirdist", first=["coffee", 0], second=["ink", 0]),
    "library": _node("PatchLibrary"),
    "collage": _node("CollageOptimizer", target=["coffee", 0], size=512),
    "regions": _node("PromptRegions", prompts="a blue sky with the sun\na field of red poppies"),
    "scene": _node("CollageOptimizer", regions=["regions", 0], size=512, aspect=1.5, count=300),
}
# The outputs to show, in reading order.
_SHOWN = {
    "BrushArtist": [("coffee", 0), ("oil", 0), ("watercolour", 0), ("ink", 0)],
    "VideoArtist": [("animated", 0)],
    "StyleSheet": [("sheet", 0)],
    "Decoder": [("inked cat", 0), ("decoded", 0)],
    "Medium": [("ink", 0), ("in blue", 0)],
    "BrushScans": [("scans", 0), ("own brushes", 0)],
    "RevisePainting": [("close to thin", 0), ("close to thick", 0)],
    "LoadArtist": [("oil", 0), ("poster", 0), ("woodcut", 0), ("fauve", 0)],
    "TrainArtist": [("invented", 0)],
    "StyleTransferImagination": [("cat", 0), ("gravel", 0), ("imagined", 0)],
    "Inspiration": [("brick", 0), ("grass", 0), ("mixed", 0)],
    "Dirdist": [("compared", 2)],
    "SamplePhotograph": [(name, 0) for name in ("cat", "coffee", "rocket", "grass", "gravel", "brick")],
    "PatchLibrary": [("library", 1)],
    "PromptRegions": [("scene", 0)],
    "CollageOptimizer": [("coffee", 0), ("collage", 0)],
    "RenderArtwork": [("oil", 0), ("close to oil", 0)],
    "Timelapse": [("film", 0)],
    "LoadArtwork": [("oil", 0), ("collage", 0)],
}


def _sheet(images):
    columns = {1: 1, 6: 3}.get(len(images), 2)
    if len(images) == 3:  # two inputs over their result
        top, bottom = _sheet(images[:2]), _sheet(images[2:])
        sheet = Image.new("RGB", (_WIDTH, top.height + _GAP + bottom.height), "white")
        sheet.paste(top)
        sheet.paste(bottom, (0, top.height + _GAP))
        return sheet
    width = (_WIDTH + _GAP) // columns - _GAP
    height = round(width * (images[0].height / images[0].width if columns == 1 else 2 / 3))
    sheet = Image.new("RGB", (_WIDTH, len(images) // columns * (height + _GAP) - _GAP), "white")
    for index, image in enumerate(images):
        row, column = divmod(index, columns)
        sheet.paste(ImageOps.fit(on_white(image), (width, height)), (column * (width + _GAP), row * (height + _GAP)))
    return sheet


def _save(node, images):
    PICTURES.mkdir(exist_ok=True)
    _sheet(images).save(PICTURES / f"{node}.jpg", quality=72, optimize=True)


def _rake_marks():
    sheet = Image.new("RGB", (600, 400), "white")
    for top, teeth in ((40, 4), (170, 6), (300, 3)):
        for tooth in range(teeth):
            y = top + 11 * tooth
            ImageDraw.Draw(sheet).line((60 + 9 * tooth, y, 300, y + 12, 540 - 20 * (tooth % 3), y), "black", 9)
    return sheet


def _screenshot(locator):
    return Image.open(io.BytesIO(locator.screenshot()))


def from_outputs(server, nodes=tuple(_SHOWN)):
    _rake_marks().save(server.input / "scans.png")
    graph = {name: node for name, node in _GRAPH.items() if name != "compared"}  # which would always run
    for node in nodes:
        made = (server.show(list(link), **(_GRAPH if node == "Dirdist" else graph)) for link in _SHOWN[node])
        _save(node, [to_image(picture) for pictures in made for picture in pictures])


def from_the_browser(tab):
    photograph, drawing = _GRAPH["coffee"], _node("BrushArtist", subject=[1, 0], size=512, style="ink")
    saver = _node("SaveArtwork", artwork=[2, 1], format="plotter (svg)", print_size="A4")
    collage = _node("CollageOptimizer", target=[1, 0], size=512, prompt="")
    shapes = _node("ArtworkToSVG", artwork=[2, 1]), ("SaveSVGNode", {"svg": [6, 0]})
    tab.build(photograph, drawing, saver, collage, _node("CollageEditor", artwork=[4, 1]), *shapes)
    (svg,) = tab.run()["7"]["images"]
    tab.on_node(3, "node.setSize([440, 300])")
    tab.look_at(3)
    tab.page.wait_for_timeout(2000)
    _save("SaveArtwork", [_screenshot(tab.page.locator('[data-node-id="3"]'))])
    tab.look_at(5)
    tab.page.wait_for_timeout(4000)
    tab.page.locator(".atelier-overlay").click()
    _save("CollageEditor", [_screenshot(tab.page.locator('[data-node-id="5"]'))])
    tab.page.set_content((tab.server.output / svg["subfolder"] / svg["filename"]).read_text("utf-8"))
    _save("ArtworkToSVG", [_screenshot(tab.page.locator("svg").first)])


def _without_a_checkpoint(tab):
    """What the open template saves, with a built-in drawing in the sampler's place."""
    guide = ImageOps.expand(on_white(drawings.drawing("peacock", "", np.random.default_rng(0))), 12, "white")
    ImageOps.pad(guide, (512, 512), color="white").save(tab.server.input / "guide.png")
    prompt = tab.page.evaluate("async () => (await app.graphToPrompt()).output")
    ids = {node["class_type"]: name for name, node in prompt.items()}
    graph = {name: (node["class_type"], node["inputs"]) for name, node in prompt.items()}
    graph[ids["VAEDecode"]] = ("LoadImage", {"image": "guide.png"})
    return tab.server.pictures(tab.server.run(**graph)[ids["SaveImage"]])


def thumbnail(tab, template):
    """For the template browser: what the template saves, or the first four of those."""
    tab.open(template)
    if tab.nodes("SaveVideo"):  # which has no video of its own to load
        saved = tab.server.show(["animated", 0], **{name: node for name, node in _GRAPH.items() if name != "compared"})
    elif tab.nodes("KSampler"):
        saved = _without_a_checkpoint(tab)
    else:
        for node in tab.nodes("AtelierTrainArtist"):
            tab.set(node, minutes=0.5)
        for node in tab.nodes("AtelierCollageOptimizer"):
            if tab.value(node, "start") == "random":  # which would take a quarter of an hour
                tab.set(node, steps=150, views=1)
        outputs = tab.run()
        saved = [tab.server.pictures(outputs[str(node)])[0] for node in tab.nodes("SaveImage")]
    columns = 2 if len(saved) >= 4 else 1
    sheet, side = Image.new("RGB", (_THUMBNAIL_SIDE,) * 2), _THUMBNAIL_SIDE // columns
    for index, picture in enumerate(saved[: columns**2]):
        row, column = divmod(index, columns)
        image = on_white(to_image(picture))
        if "word" in template:  # cropping would cut a word short
            image = ImageOps.pad(image, (side, side), color="white")
        sheet.paste(ImageOps.fit(image, (side, side)), (column * side, row * side))
    sheet.save(ROOT / "workflows" / f"{template}.jpg", quality=80, optimize=True)


if __name__ == "__main__":
    Server.PATIENCE = 900
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as started,
        chromium() as browser,
        Tab(browser, started, vue=True) as opened,
    ):
        for name in sys.argv[1:]:
            from_outputs(started, [name]) if name in _SHOWN else thumbnail(opened, name)
        if not sys.argv[1:]:
            from_outputs(started)
            from_the_browser(opened)
