"""Reading a command's pictures, and saving what it made."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from torch import Tensor

from ..artwork import Artwork
from ..export.formats import export_artwork
from ..files.artwork_file import save_artwork
from ..files.images import load_picture
from .terminal import TerminalStudio

Results = dict[str, Any] | None


def optional_picture(file: Path | None) -> Tensor | None:
    return None if file is None else load_picture(file)


def save_results(artwork: Artwork, given: Namespace, studio: TerminalStudio) -> dict[str, Any]:
    kept = given.artwork and save_artwork(artwork, given.artwork)
    if kept != given.artwork:
        print(f"atelier: {given.artwork} holds other work, so this artwork is {kept}.", file=sys.stderr)
    export_artwork(artwork, given.output, studio=studio.part(1, 1))
    return {"output": str(given.output), "marks": len(artwork.layers[-1])} | ({"artwork": str(kept)} if kept else {})
