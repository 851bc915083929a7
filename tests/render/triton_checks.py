"""Checks the Triton kernels without a GPU. Triton reads its mode as it is imported, so each check is a process.

TRITON_INTERPRET=1 python triton_checks.py values
python triton_checks.py sm_75 sm_86 gfx1100
"""

import sys
from types import SimpleNamespace
from typing import get_args

import making
import test_patches
import test_strokes
import torch
import triton
from triton.backends.compiler import GPUTarget

from comfyui_atelier.core.artwork import Blend
from comfyui_atelier.core.render import fused
from comfyui_atelier.core.render.binning import bin_marks
from comfyui_atelier.core.render.blends import Paste
from comfyui_atelier.core.render.gpu import kernels, launch

SIZE = (21, 30)  # not a whole number of tiles


def cases():
    """The tests' module, marks and look for every medium and every blend."""
    yield from ((test_strokes, making.strokes(2, 5), medium) for medium in test_strokes.PAINTS.values())
    yield from ((test_patches, making.patches(2, 3), Paste(blend, shadow=0.5)) for blend in get_args(Blend))


def values():
    for tests, marks, look in cases():
        with fused.plain_torch():
            wanted = tests.drawn(marks, look, size=SIZE)
        print("comparing", look)
        tests.assert_same(tests.drawn(marks, look, size=SIZE), wanted)

    bins()


def bins():
    """With more marks than a tile looks at together, in a list that just has room, and in one that has too little."""
    kernels._UNCOUNTED = 0
    x, y, angle, along, across = torch.rand(5, 2, 300, generator=torch.Generator().manual_seed(0))
    boxes = torch.stack([60 * x - 15, 50 * y - 15, (7 * angle).cos(), (7 * angle).sin(), 9 * along, 3 * across], -1)
    with fused.plain_torch():
        starts, marks = bin_marks(boxes, SIZE)
    for room in (len(marks), len(marks) // 2):
        found = kernels.bin_marks(boxes, SIZE, lambda _, room=room: room)
        assert found.starts.equal(starts.clamp(max=room)) and found.marks.equal(marks[:room])


class Card:
    """A driver for a card that isn't there. Kernels are compiled for it, and their launches are recorded."""

    def __init__(self, name):
        self.name, self.launches = name, []
        self.utils = SimpleNamespace(
            get_device_properties=lambda _: {"max_shared_mem": 2**16},
            load_binary=lambda *_: (1, 1, 0, 0, 1024),
            unload_module=lambda _: None,
        )

    def get_current_target(self):
        return GPUTarget("cuda", int(self.name[3:]), 32) if "sm_" in self.name else GPUTarget("hip", self.name, 32)

    def get_current_device(self):
        return self.name

    def get_current_stream(self, _):
        return 0

    def launcher_cls(self, source, _):
        # Nine values about the launch come before the kernel's own.
        return lambda *given: self.launches.append((source.name, given[:3], given[9:]))


def compile_for(name):
    """Also checks that a launch by addresses, as in a capture, is the same launch."""
    triton.runtime.driver.set_active(card := Card(name))

    def both_ways(*arguments, **flags):
        arguments = [each.contiguous() if isinstance(each, torch.Tensor) else each for each in arguments]
        for unmapped in (False, True):
            launch._memory_is_unmapped = lambda _, unmapped=unmapped: unmapped
            launch.launch(*arguments, **flags)
        (*plain, given), (*captured, addresses) = card.launches[-2:]
        assert not any(isinstance(each, torch.Tensor) for each in addresses)
        assert plain == captured
        assert list(addresses) == [each.data_ptr() if isinstance(each, torch.Tensor) else each for each in given]

    kernels.launch = both_ways
    kernels.probe(torch.device("cpu"))
    for tests, marks, look in cases():
        before = len(card.launches)
        tests.drawn(marks, look, size=SIZE)
        assert len(card.launches) >= before + 8, f"{look} took no kernel, forward or backward"


if __name__ == "__main__":
    fused._numba = lambda: kernels
    for check in sys.argv[1:]:
        values() if check == "values" else compile_for(check)
