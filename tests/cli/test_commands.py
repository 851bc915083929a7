import io
import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import making
import pytest
from PIL import Image

from comfyui_atelier import core
from comfyui_atelier.core.cli import main
from comfyui_atelier.core.cli.terminal import TerminalStudio
from comfyui_atelier.core.runtime.settings import parse_palette


@pytest.fixture
def atelier(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my photos").mkdir()
    making.sample("cat").resize((120, 80)).save("cat.png")
    making.sample("gravel").resize((90, 90)).save("my photos/gravel.jpg")
    making.cutouts()[0].image.save("my photos/oval.png")

    def run(line, status=0):
        assert main(shlex.split(line)) == status, capsys.readouterr().err
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out) if "--json" in line else printed.out

    return run


def test_paint_gives_what_python_gives_and_its_artwork_renders(atelier, cpu):
    said = atelier(
        "paint cat.png -o out/a.png --strokes 90 --medium ink --seed 3 --device cpu --artwork a.atelier --json"
    )
    wanted = core.paint(
        core.load_picture("cat.png"), core.load_artist("ink"), core.PaintSettings(strokes=90, seed=3), studio=cpu
    )
    assert said["marks"] == 90 and said["seconds"] > 0
    assert (core.load_picture("out/a.png") - core.render_artwork(wanted)).abs().max() < 0.003
    atelier("render a.atelier -o b.png --size 360 --timelapse b.webp --frames 4")
    assert Image.open("b.png").size == (360, 240) and Image.open("b.webp").n_frames == 4
    atelier("decode out/a.png -o seen.png --artist ink --strokes 90")
    assert making.correlation(core.load_picture("seen.png"), core.load_picture("cat.png")) > 0.6


def test_a_medium_from_a_file_with_the_classic_technique(atelier, tmp_path):
    (tmp_path / "red.json").write_text('{"based_on": "ink",\r\n "palette": "red"}', "utf-8-sig")
    atelier("paint cat.png -o a.png --artist classic --medium red.json --effort instant --strokes 200")
    assert core.load_picture("a.png")[:, 0].min() > 0.85


def test_dirdist_prints_the_distance(atelier):
    assert float(atelier("dirdist cat.png cat.png")) == 0
    assert 0.3 < atelier("dirdist cat.png 'my photos/gravel.jpg' --json --map m.png --fields f.png")["distance"] < 1
    assert Image.open("m.png").size == (120, 80)


def test_imagine_keeps_the_subjects_size(atelier, short_draft):
    short_draft((128, 10))
    atelier("imagine cat.png 'my photos/gravel.jpg' -o a.png --color Inspiration --effort draft")
    picture = core.load_picture("a.png")
    assert picture.shape == (1, 3, 80, 120) and picture.std(1).mean() < 0.03


def test_patches_are_named_after_their_sources_and_never_replace_them(atelier, tmp_path):
    original = (tmp_path / "my photos" / "oval.png").read_bytes()
    atelier("""patches '"my photos" ' -o 'my photos' --scraps 1""")
    assert sorted(path.name for path in (tmp_path / "my photos").iterdir()) == [
        "gravel.jpg",
        "gravel.png",
        "oval-2.png",
        "oval.png",
    ]
    assert (tmp_path / "my photos" / "oval.png").read_bytes() == original and Image.open(
        "my photos/gravel.png"
    ).mode == "RGBA"


def test_collage_resumes(atelier):
    first = atelier(
        "collage -o a.png --patches 'my photos' --target cat.png --count 30 --steps 3 --size 90"
        " --artwork a.atelier --json"
    )
    second = atelier("collage -o a.svg --resume a.atelier --target cat.png --steps 30 --json")
    assert Image.open("a.png").size == (90, 60) and second["marks"] == 30 and second["score"] > first["score"]


def test_a_trained_artist_paints(atelier):
    assert atelier("train 'my photos' -o mine.safetensors --medium dabs --minutes 0.02 --json")["steps"] > 0
    atelier("paint cat.png -o a.png --artist mine.safetensors --effort instant --strokes 100 --artwork a.atelier")
    assert core.load_artwork("a.atelier").layers[0].medium.palette == core.MEDIA["dabs"].palette


def test_a_style_is_invented_from_a_palette_picture_alone(atelier):
    atelier("train -o mine.safetensors --palette cat.png --steps 1 --batch 1 --crop 32 --discriminator 1")
    artist = core.load_artist("mine.safetensors")
    reds, _, blues = zip(*parse_palette(artist.medium.inks), strict=True)
    assert artist.provenance.started_from and len(reds) >= 4 and sum(reds) > 1.2 * sum(blues)  # the cat is ginger


def test_a_training_resumes_from_inside_its_own_folder_of_photographs(atelier, tmp_path):
    line = "train 'my photos' -o 'my photos/mine.safetensors' --batch 1 --crop 32 --json --steps "
    atelier(line + "1")
    assert (tmp_path / "my photos" / "mine.sample.png").exists() and atelier(line + "2")["steps"] == 2


@pytest.mark.parametrize("pasted", ['"cat.png" ', "'cat.png'\r\n", "“cat.png”", '"cat.png "', "\u202acat.png"])
def test_a_path_as_it_gets_pasted(pasted, atelier):
    assert float(atelier(f"dirdist cat.png {shlex.quote(pasted)}")) == 0


@pytest.mark.parametrize("name", ["~draft.png", "the artists'/a.png", "猫 é.PNG"])
def test_an_output_keeps_the_name_that_it_was_given(name, atelier, tmp_path):
    assert atelier(f"decode cat.png --medium ' Ink' --strokes 20 -o {shlex.quote(name)}").strip() == str(Path(name))
    assert (tmp_path / name).is_file()


def test_a_name_that_the_terminal_cannot_print_is_no_failure(atelier, monkeypatch):
    monkeypatch.setattr("sys.stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    atelier("decode cat.png --strokes 20 -o 猫é.png")
    assert pipe.buffer.getvalue().strip() == b"\\u732b\xe9.png"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name is always text")
def test_a_file_whose_name_is_not_text_still_gives_a_collage_that_saves(atelier):
    making.cutouts()[1].image.save(os.fsdecode(b"my photos/caf\xe9.png"))
    atelier("collage -o a.psd --patches 'my photos' --target cat.png --count 60 --steps 1 --artwork a.atelier")
    assert "caf?" in [cutout.name for cutout in core.load_artwork("a.atelier").layers[0].cutouts]


def test_help_and_mistakes_are_answered_without_torch():
    script = """
import contextlib, sys
from comfyui_atelier.core.cli import main
for line in ("--help", "collage --help", "pain", "paint a.png", "paint a.png -o b.png --strokes 999999"):
    with contextlib.suppress(SystemExit):
        assert main(line.split()) == 1
assert not {"torch", "numpy"} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0 and "--patches" in done.stdout and "50000" in done.stderr, done.stderr


@pytest.fixture
def signals_heard():
    """Under nohup or in a shell's background some signals are ignored, and the command leaves them so."""
    ignored = [each for each in signal.Signals if each.name in ("SIGINT", "SIGHUP")]
    ignored = [each for each in ignored if signal.getsignal(each) == signal.SIG_IGN]
    for each in ignored:
        signal.signal(each, signal.default_int_handler)
    yield
    for each in ignored:
        signal.signal(each, signal.SIG_IGN)


def signal_on_check(monkeypatch, numbers, ready):
    """Send these signals to this process, at the first step at which `ready` holds for the studio."""
    waiting = list(numbers)

    def check(studio):
        while waiting and ready(studio):
            signal.raise_signal(waiting.pop(0))

    monkeypatch.setattr(TerminalStudio, "check", check)


@pytest.mark.parametrize("name", [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)])
def test_a_signal_checkpoints_a_training_and_keeps_a_collage(name, atelier, monkeypatch, tmp_path, signals_heard):
    number, before = getattr(signal, name), signal.getsignal(getattr(signal, name))
    signal_on_check(monkeypatch, [number], lambda _: (tmp_path / "mine.sample.png").exists())
    atelier("train 'my photos' -o mine.safetensors --medium flat --batch 1 --crop 32", status=128 + number)
    assert core.load_artist("mine.safetensors").provenance.steps > 0

    signal_on_check(monkeypatch, [number], lambda studio: studio.signals.deferred)
    said = atelier("collage -o a.png --target cat.png --count 30 --steps 100000 --size 60", status=128 + number)
    assert "saved the work so far" in said and signal.getsignal(number) == before
    assert making.correlation(core.load_picture("a.png"), core.load_picture("cat.png")) > 0.3


def test_a_second_ctrl_c_cancels_a_collage(atelier, monkeypatch, tmp_path, signals_heard):
    signal_on_check(monkeypatch, [signal.SIGINT] * 2, lambda studio: studio.signals.deferred)
    assert "Cancelled" in atelier("collage -o a.png --target cat.png --count 9 --steps 100000", status=130)
    assert not (tmp_path / "a.png").exists()


QUICK = "--effort instant --strokes 20"


def test_no_output_replaces_an_artwork_whatever_its_name(atelier, tmp_path):
    atelier(f"paint cat.png -o a.atelier {QUICK} --artwork odd.png")
    first = (tmp_path / "a.atelier").read_bytes()
    assert atelier(f"paint cat.png -o a.atelier {QUICK} --over a.atelier").strip() == "a-2.atelier"
    assert "holds an artwork" in atelier(f"paint cat.png -o odd.png {QUICK}", status=1)
    assert (tmp_path / "a.atelier").read_bytes() == (tmp_path / "odd.png").read_bytes() == first


def test_if_an_export_fails_the_artwork_is_kept_and_the_message_says_where(atelier, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Image.Image, "save", full)
    said = atelier(f"paint cat.png -o out/a.png {QUICK}", status=1)
    assert "No space left" in said and f"kept as {Path('out/a.atelier')}" in said
    assert len(core.load_artwork("out/a.atelier").layers[0]) == 20


def test_several_pictures_are_painted_with_their_artworks_and_not_again_from_their_own_results(atelier, tmp_path):
    line = f"paint 'my photos' cat.png -o 'my photos' --artwork works --medium watercolor {QUICK} --json"
    assert [Path(each).name for each in atelier(line)["made"]] == ["gravel.png", "oval-2.png", "cat.png"]
    assert sorted(path.stem for path in (tmp_path / "works").iterdir()) == ["cat", "gravel", "oval-2"]
    assert Image.open("my photos/oval-2.png").mode == "RGBA"
    again = atelier(line)
    assert not again["made"] and len(again["skipped"]) == 3


def test_a_painting_has_its_photographs_resolution_and_a_print_has_its_own(atelier):
    Image.open("cat.png").save("cat.jpg", dpi=(240, 240))
    atelier(f"paint cat.jpg -o a.tif --artwork a.atelier {QUICK}")
    atelier("render a.atelier -o b.tif --size 60")
    atelier("render a.atelier -o c.tif --print-size 1x0.5in")
    assert [Image.open(f"{name}.tif").info["dpi"][0] for name in "abc"] == [240, 240, 300]
    assert Image.open("c.tif").size == (300, 150)


def test_a_folder_is_made_past_a_damaged_file_and_a_rerun_makes_only_what_changed(atelier, short_draft, tmp_path):
    short_draft((128, 1))
    line, photos, out = "imagine 'my photos' cat.png -o out --effort draft --json", tmp_path / "my photos", Path("out")
    (photos / "broken.jpg").write_text("not a picture")
    out.mkdir()
    (out / "oval.png").write_text("somebody's own")
    assert "broken.jpg" in atelier(line, status=1).splitlines()[-1]
    assert sorted(path.name for path in out.iterdir()) == ["gravel.png", "oval-2.png", "oval.png"]
    assert (out / "oval.png").read_text() == "somebody's own" and Image.open("out/gravel.png").size == (90, 90)

    making.sample("brick").resize((40, 30)).save(photos / "broken.jpg", dpi=(240, 240))
    assert atelier(line)["made"] == [str(out / "broken.png")]
    assert round(Image.open("out/broken.png").info["dpi"][0]) == 240
    making.sample("grass").resize((40, 30)).save(photos / "gravel.jpg")
    (out / "oval-2.png").unlink()
    assert atelier(line)["made"] == [str(out / "gravel-2.png"), str(out / "oval-2.png")]
    assert len(atelier(line + " --seed 1")["made"]) == 3 and not atelier(line)["made"]
    making.sample("grass").resize((40, 30)).save("cat.png")
    assert len(atelier(line)["made"]) == 3


REFUSED = {
    "collage -o 'my photos/oval.png' --patches 'my photos' --target cat.png": "also an input",
    "collage -o a.psd --target cat.png --size 16000 --count 20 --patch-size 5 --layout scene --steps 999": "megapixels",
    "paint cat.png -o a.webp --size 16384 --strokes 20": "WEBP",
    "imagine 'my photos' cat.png -o a.png": "must be a folder",
    "imagine cat.png cat.png -o a.webp --size 16384": "WEBP",
    "render gone.atelier -o a.png --print-size 60x80": "unit",
    f"paint cat.png -o {'a' * 300}.png": "name too long",
    "render 'my photos' -o a.png": "Is a directory",
    "paint cat.png -o a.png --medium comma.json": "line 2",
    "paint gone.png -o a.png": "gone.png",
    "paint 'my photos' -o a.png": "my photos",
    "paint cat.png -o a.xyz": "a.xyz",
    "paint cat.png -o cat.png/a.png": "Can't write",
    "paint cat.png -o a.png --strokes 50001": "50000",
    "paint cat.png -o a.png --strokes many": "many",
    "paint cat.png -o a.png --medium chalk": "chalk",
    "paint cat.png -o a.png --medium cat.png": "JSON",
    "paint cat.png -o a.png --artist cat.png": "not an Atelier artist",
    "paint cat.png -o a.png --device tpu": "tpu",
    "paint cat.png -o a.png --realism nan": "realism",
    "paint cat.png -o ./cat.png": "also an input",
    "dirdist cat.png 'my photos/oval.png' --fields cat.png": "also an input",
    "dirdist 'my photos/oval.png' cat.png --map cat.png": "also an input",
    "imagine 'my photos/oval.png' cat.png -o cat.png": "also an input",
    "dirdist cat.png cat.png --map a.png --fields ./a.png": "two outputs",
    "paint cat.png -o a.png --artwork a.png": "two outputs",
    "dirdist cat.png cat.png --map a.png --fields f.xyz": "f.xyz",
    "render cat.png -o a.png --timelapse a.gif": ".webp",
    "patches 'my photos' -o cat.png": "Can't write",
    "paint cat.png": "--output",
    "decode cat.png -o a.png --artist classic": "no decoder",
    "collage -o a.png": "needs a prompt",
    "collage -o a.png --prompt a --count 9999": "5000",
    "collage -o a.png --prompt a --patches gone": "gone",
    "render cat.png -o a.png": "not an Atelier artwork",
    "render gone.atelier -o a.png": "gone.atelier",
    "train 'my photos' -o cat.png": "not an Atelier artist",
}


@pytest.mark.parametrize("line", REFUSED, ids=lambda line: line[:70])
def test_bad_input_ends_with_one_line_that_names_the_cause(line, atelier, tmp_path):
    (tmp_path / "comma.json").write_text('{"based_on": "ink"\n"strokes": 50}')
    (said,) = atelier(line, status=1).splitlines()
    assert REFUSED[line] in said and not (tmp_path / "a.png").exists() and Image.open("cat.png").size == (120, 80)
