"""Tests and times Atelier on this computer's GPU, and prints a report to paste into a bug report."""

import argparse
import importlib.metadata
import logging
import os
import platform
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "benchmarks"), str(ROOT / "tests" / "host")]  # an embedded Python adds neither

import gpu_nodes  # noqa: E402
import gpu_python  # noqa: E402
import pytest  # noqa: E402
import torch  # noqa: E402
from measuring import row  # noqa: E402
from stand_ins import RandomWeights  # noqa: E402

from comfyui_atelier import core  # noqa: E402
from comfyui_atelier.core.render import fused  # noqa: E402

PACKAGES = ("comfyui-atelier", "torch", "triton", "triton-windows", "numba", "numpy", "open_clip_torch")
ALLOCATORS = ("cudaMallocAsync", "native")  # ComfyUI's default, and torch's
TABLE = "| work | figure | target on an H100 | |\n|---|---|---|---|"


def describe(studio: core.Studio) -> None:
    print("| | | | |\n|---|---|---|---|")
    row("system", f"{platform.platform()}, Python {platform.python_version()}")
    row("device", f"{studio.device}, with networks in {studio.dtype}")
    if studio.device.type == "cuda":
        card = torch.cuda.get_device_properties(studio.device)
        row("card", f"{card.name}, capability {card.major}.{card.minor}, {card.total_memory / 1e9:.1f} GB")
    drawn_on = fused.drawing_device(studio.device)
    row("renderer", f"{'fused kernels' if fused.kernels(drawn_on) else 'plain torch'}, on {drawn_on}")
    for name in PACKAGES:
        row(name, next((found.version for found in importlib.metadata.distributions(name=name)), "not installed"))


def run_part(part: str, random_weights: bool) -> int:
    if part == "tests":
        files = [str(ROOT / "tests" / folder) for folder in ("optim", "render", "runtime", "video")]
        print("```", flush=True)
        status = pytest.main(["-q", "--tb=short", "-m", "gpu", *files])
        print("```")
        return status
    studio = (RandomWeights if random_weights else core.Studio)()
    if part == "computer":
        describe(studio)
        return 0
    print(TABLE)
    if part == "python":
        gpu_python.run(studio)
    elif part == "memory":
        gpu_python.memory(studio)
    else:
        gpu_nodes.run(random_weights)
    return 0


def report() -> int:
    """Each part is a process, since one process has one allocator, and so that a crash loses only its own part."""
    parts: dict[str, tuple[str, str | None]] = {"This computer": ("computer", None)}
    if torch.cuda.is_available():
        for allocator in ALLOCATORS[1:] if torch.version.hip else ALLOCATORS:
            parts[f"Tests, with the {allocator} allocator"] = "tests", allocator
            parts[f"Through Python, with the {allocator} allocator"] = "python", allocator
            parts[f"Memory, with the {allocator} allocator"] = "memory", allocator
    else:
        parts["Through Python"] = "python", None
    parts["Through the nodes"] = "nodes", None

    environment, failed = os.environ | {"PYTHONUTF8": "1"}, []
    if (ROOT.parents[1] / "main.py").exists():  # the pack is in custom_nodes
        environment.setdefault("COMFYUI_DIR", str(ROOT.parents[1]))
    for title, (part, allocator) in parts.items():
        print(f"\n## {title}\n", flush=True)
        chosen = {"PYTORCH_CUDA_ALLOC_CONF": f"backend:{allocator}"} if allocator else {}
        if subprocess.call(
            [sys.executable, __file__, *sys.argv[1:], "--part", part], env=environment | chosen, cwd=ROOT
        ):
            failed.append(title)
    print(f"\nThese parts failed: {'; '.join(failed)}." if failed else "\nEvery part ran to its end.")
    return bool(failed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random-weights", action="store_true", help="Time CLIP and VGG without downloading them.")
    parser.add_argument(
        "--part", choices=("computer", "tests", "python", "memory", "nodes"), help="Run only this part."
    )
    given = parser.parse_args()
    logging.basicConfig(stream=sys.stdout, format="| log | %(message)s | | |")
    logging.getLogger("atelier").setLevel(logging.INFO)
    sys.exit(run_part(given.part, given.random_weights) if given.part else report())
