"""Builds the built-in index of drawings from the icon sets that drawings.txt names. It needs npm.

python benchmarks/build_drawings.py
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
from comfyui_atelier.core.collage.guides.drawings import ARCHIVE, meanings
from comfyui_atelier.core.collage.guides.places import PLACES
from comfyui_atelier.core.objectives.clip import DEFAULT_MODEL, load_clip

VERSIONS = {"noto": "1.2.9", "fluent-emoji-flat": "1.2.6", "mdi": "1.2.3"}
SKIN_TONES = {"noto": ("-light-skin-tone", "-medium-dark-skin-tone"), "fluent-emoji-flat": ("-medium",)}
SIDE = 144  # px


def download(name: str) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        package = f"@iconify-json/{name}@{VERSIONS[name]}"
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True, capture_output=True)
        with tarfile.open(next(Path(folder).iterdir())) as archive:
            return json.load(archive.extractfile("package/icons.json"))


def entries() -> Iterator[tuple[str, str, list[str]]]:
    """A set, the name of an icon that it may have, and the words for that icon's subject."""
    text = re.sub("#.*", "", Path(__file__).with_name("drawings.txt").read_text("utf-8"))
    for sets, body in re.findall(r"\[(.*)\]([^[]*)", text):
        for entry in filter(None, map(str.strip, re.split("[;\n]", body))):
            name, _, others = entry.partition(": ")
            icon = name.strip("-*")
            words = [icon.replace("-", " ")] * (name[0] != "-") + (others.split(", ") if others else [])
            for each in sets.split(", "):
                for tone in SKIN_TONES[each] if name[-1] == "*" else ("",):
                    yield each, icon + tone, words


def drawn(icons: dict, name: str) -> bytes:
    icon = icons | icons["icons"][name]
    box = f"{icon.get('left', 0)} {icon.get('top', 0)} {icon.get('width', 16)} {icon.get('height', 16)}"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}">{icon["body"]}</svg>'
    image = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_string=svg, width=4 * SIDE)))).convert("RGBA")
    image = image.crop(image.getbbox())
    image.thumbnail((SIDE, SIDE), Image.Resampling.BOX)
    stream = io.BytesIO()
    image.save(stream, "WEBP", quality=60, alpha_quality=30, method=4)
    return stream.getvalue()


def main() -> None:
    sets, files, index = {name: download(name) for name in VERSIONS}, {}, {}
    for each, icon, words in entries():
        if icon in sets[each]["icons"]:  # one set has some that the other lacks
            files[name := f"{each}/{icon}.webp"] = drawn(sets[each], icon)
            for word in words:
                index.setdefault(word, []).append(name)
    index = {word: [] for word in PLACES} | index
    stream = io.BytesIO()
    embeddings = meanings(load_clip(DEFAULT_MODEL, Studio("cpu")), list(index)).numpy()
    np.save(stream, (127 * embeddings / abs(embeddings).max(1, keepdims=True)).round().astype(np.int8))
    files |= {"index.json": json.dumps(index).encode(), "meanings.npy": stream.getvalue()}
    with zipfile.ZipFile(ARCHIVE, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    print(f"{len(files) - 2} drawings for {len(index)} words, {ARCHIVE.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
