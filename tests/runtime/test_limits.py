"""Input past each limit is refused in a process that hasn't the memory or the time to attempt it."""

import contextlib
import io
import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace

import making
import numpy as np
import psutil
import pytest
from PIL import Image

from comfyui_atelier import core
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.cli import main
from comfyui_atelier.core.collage.editor.edits import parse_edits
from comfyui_atelier.core.runtime import limits

resource = pytest.importorskip("resource")

SPARE_BYTES, SPARE_SECONDS = 2**30, 40  # for all of the refusals together
REFUSED = {
    "paint vast.png -o a.png": "pixels in vast.png",
    "dirdist cat.png vast.png": "pixels in vast.png",
    "patches vast -o cut": "pixels in vast.png",
    "train vast -o a.safetensors": "pixels in vast.png",
    "paint long.png -o a.png": "pixels on the long side",
    "decode long.png -o a.png": "pixels on the long side",
    "imagine long.png cat.png -o a.png": "pixels on the long side",
    "paint cat.png -o a.png --size 16385": "16384",
    "paint cat.png -o a.png --strokes 50001": "50000",
    "collage -o a.png --target cat.png --count 5001": "5000",
    "collage -o a.png --target cat.png --steps 100001": "100000",
    "collage -o a.png --prompt " + "a" * 10_001: "characters in a prompt",
    "collage -o a.png" + " --row a|b|c|d|e|f|g|h" * 9: "regions",
    "imagine -o a.png cat.png" + " cat.png" * 17: "inspirations",
    "render heavy/set.npy -o a.png": "bytes in set.npy",
    "paint cat.png -o a.png --artist heavy/set.npy": "bytes in set.npy",
    "paint cat.png -o a.png --medium heavy/set.npy": "bytes in heavy/set.npy",
    "patches heavy -o cut": "bytes in set.npy",
    "patches boastful -o cut": "set.npy is damaged",
    "patches crowded -o cut": "pictures in one folder",
    "render thick.atelier -o a.png --size 8192": "overlapping marks",
    "render thick.atelier -o a.psd --size 8192": "overlapping marks",
}


def write_inputs(folder):
    for name in ("vast", "heavy", "boastful", "crowded"):
        (folder / name).mkdir()
    making.sample("cat").resize((60, 40)).save(folder / "cat.png")
    Image.new("1", (12_500, 12_500)).save(folder / "vast.png")
    (folder / "vast" / "vast.png").write_bytes((folder / "vast.png").read_bytes())
    Image.new("RGB", (limits.SIDE + 1, 2)).save(folder / "long.png")
    with (folder / "heavy" / "set.npy").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    with (folder / "boastful" / "set.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|u1", "fortran_order": False, "shape": (9, 10**5, 10**5, 4)}
        )
    for number in range(limits.CUTOUTS + 1):
        (folder / "crowded" / f"{number}.png").touch()
    painting = core.paint(
        making.photo(side=32), core.Artist(core.Medium()), core.PaintSettings(strokes=10, effort="instant")
    )
    strokes = painting.layers[0].strokes.repeat(limits.STROKES // 10, 1)
    strokes[:, [Stroke.LENGTH, Stroke.WIDTH]] = 2  # each covers the whole canvas
    layer = replace(painting.layers[0], strokes=strokes, passes=(len(strokes),))
    core.save_artwork(replace(painting, layers=(layer,)), folder / "thick.atelier")


def refusals_under_a_cap():
    main(shlex.split("paint cat.png -o warm.png --strokes 10 --device cpu"))  # loads the kernels, starts the threads
    process, said = psutil.Process(), {}
    resource.setrlimit(resource.RLIMIT_DATA, (process.memory_info().data + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (round(sum(process.cpu_times()[:2])) + SPARE_SECONDS,) * 2)
    for line in REFUSED:
        with contextlib.redirect_stderr(io.StringIO()) as printed:
            said[line] = main([*shlex.split(line), "--device", "cpu"]), printed.getvalue()
    with pytest.raises(core.AtelierError, match="Too many"):
        parse_edits("[" * (limits.EDIT_BYTES + 1))
    with pytest.raises(MemoryError):  # the cap is real
        bytearray(2 * SPARE_BYTES)
    return said


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts mapped memory towards RLIMIT_DATA")
def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_time(tmp_path):
    write_inputs(tmp_path)
    helpers = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    child = subprocess.run([sys.executable, __file__], cwd=tmp_path, env=helpers, capture_output=True, text=True)
    assert child.returncode == 0, child.stderr[-2000:]
    said = json.loads(child.stdout.splitlines()[-1])
    wrong = {
        line[:60]: said[line] for line, cause in REFUSED.items() if said[line][0] != 1 or cause not in said[line][1]
    }
    assert not wrong and not (tmp_path / "a.png").exists()


if __name__ == "__main__":
    print(json.dumps(refusals_under_a_cap()))
