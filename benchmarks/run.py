"""The CPU benchmarks: `python benchmarks/run.py DATA [SECTION ...]`. docs/benchmarks.md has the method."""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests" / "host"))  # for the server and the browser

import breadth
import cold
import collage
import cutouts
import editor
import exports
import growth
import imagination
import looks
import painting
import polishing
import renderer
import styles
import torch
import video
from measuring import yardstick

SECTIONS = {
    "renderer": renderer.run,
    "painting": painting.run,
    "decoders": painting.decoders,
    "invention": styles.invention,
    "styles": styles.speed,
    "inventing": styles.inventing,
    "polishing": polishing.run,
    "likeness": looks.likeness,
    "proof": looks.proof,
    "video": video.run,
    "cutouts": cutouts.run,
    "figures": collage.figures,
    "scenes": collage.scenes,
    "pictures": collage.pictures,
    "matching": collage.matching,
    "evolution": collage.evolution,
    "imagination": imagination.run,
    "gatys": imagination.gatys,
    "editor": editor.run,
    "plotter": exports.plotter,
    "psd": exports.psd,
    "memory": growth.memory,
    "scaling": growth.scaling,
    "headlines": breadth.headlines,
    "breadth": breadth.run,
    "cold": cold.run,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="Holds photos/test, photos/train, clips, patches and plain-background.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"Any of {', '.join(SECTIONS)}.")
    parser.add_argument("--only", default="", metavar="PATTERN", help="The rows to run, of breadth and scaling.")
    given = parser.parse_args()
    y = yardstick()
    print(f"Y is {y:.3f} s on {torch.get_num_threads()} threads, with torch {torch.__version__}.")
    for name in given.sections or SECTIONS:
        print(f"\n{name}\n\n| work | figure | target | |\n|---|---|---|---|")
        SECTIONS[name](given.data, y, *[given.only] * (name in ("breadth", "scaling")))
