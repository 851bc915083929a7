"""Builds the built-in index of drawings from two sets of emoji and drawings.svg, as drawings.txt lists them.

python benchmarks/build_drawings.py    # needs npm
"""

import io
import json
import re
import subprocess
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import resvg_py
from PIL import Image

from comfyui_atelier.core import Studio
from comfyui_atelier.core.collage.guides.drawings import ARCHIVE, OWN, meanings
from comfyui_atelier.core.collage.guides.places import PLACES
from comfyui_atelier.core.objectives.clip import DEFAULT_MODEL, load_clip

FLUENT = "fluent-emoji-flat"
VERSIONS = {"noto": "1.2.9", FLUENT: "1.2.6"}
SKIN_TONES = {"noto": ("-light-skin-tone", "-medium-dark-skin-tone"), FLUENT: ("-medium",)}
SIDE = 144  # px
LEVELS = 12  # either side of zero, that a meaning is rounded to


def emoji(name: str) -> dict[str, str]:
    """Each icon of one of Iconify's sets, as an SVG document."""
    with tempfile.TemporaryDirectory() as folder:
        package = f"@iconify-json/{name}@{VERSIONS[name]}"
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True, capture_output=True)
        with tarfile.open(next(Path(folder).iterdir())) as archive:
            icons = json.load(archive.extractfile("package/icons.json"))
    document = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left} {top} {width} {height}">{body}</svg>'
    usual = {"left": 0, "top": 0, "width": 16, "height": 16} | icons
    return {icon: document.format_map(usual | own) for icon, own in icons["icons"].items()}


def own_drawings() -> dict[str, str]:
    document = Path(__file__).with_name("drawings.svg").read_text("utf-8")
    names = re.findall(r'<g id="(.+?)"', document)
    return {name: document.replace("</defs>", f'</defs><use href="#{name}"/>') for name in names}


def entries() -> Iterator[tuple[str, str, list[str]]]:
    """A kind, the name of a drawing as it is listed, and the words for its subject."""
    text = re.sub("#.*", "", Path(__file__).with_name("drawings.txt").read_text("utf-8"))
    for kind, body in re.findall(r"\[(.*)\]([^[]*)", text):
        for entry in filter(None, map(str.strip, re.split("[;\n]", body))):
            name, _, others = entry.partition(": ")
            words = [name.strip("*").replace("-", " ")] * (name[0] != "-") + (others.split(", ") if others else [])
            yield kind, name.lstrip("-"), words


def drawn(svg: str) -> bytes:
    image = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_string=svg, width=4 * SIDE)))).convert("RGBA")
    image = image.crop(image.getbbox())
    image.thumbnail((SIDE, SIDE), Image.Resampling.BOX)
    stream = io.BytesIO()
    image.save(stream, "WEBP", quality=60, alpha_quality=30, method=4)
    return stream.getvalue()


def main() -> None:
    sets, files, index, kinds = {OWN: own_drawings()} | {name: emoji(name) for name in VERSIONS}, {}, {}, {}
    for kind, listed, words in entries():
        found = {
            f"{each}/{icon}.webp": sets[each][icon]
            for each in sets
            if each != FLUENT or kind not in ("small", "hat")  # its objects are the plainest, and room is short
            for tone in (SKIN_TONES.get(each, ()) if listed[-1] == "*" else ("",))
            if (icon := listed.strip("*") + tone) in sets[each]
        }
        assert found, f"No set has {listed}."
        files |= {name: drawn(svg) for name, svg in found.items()}
        for word in words:
            index.setdefault(word, []).extend(found)
            kinds.setdefault(word, kind)
    index = {word: [] for word in PLACES} | index
    stream = io.BytesIO()
    embeddings = meanings(load_clip(DEFAULT_MODEL, Studio("cpu")), list(index)).numpy()
    mean = embeddings.mean(0)
    own = embeddings - mean
    np.save(stream, (LEVELS * own / abs(own).max(1, keepdims=True)).round().astype(np.int8))
    drawings = len(files)
    listing = {"files": index, "kinds": kinds, "mean": mean.astype(float).round(5).tolist()}
    files |= {"index.json": json.dumps(listing).encode(), "meanings.npy": stream.getvalue()}
    with zipfile.ZipFile(ARCHIVE, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    print(f"{drawings} drawings for {len(index)} words, {ARCHIVE.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
