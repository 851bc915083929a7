"""Video files as phones and editors save them, and `atelier animate`."""

import json
import shlex
import signal
from fractions import Fraction
from pathlib import Path

import filming
import making
import pytest
import torch
from PIL import Image

from comfyui_atelier import core
from comfyui_atelier.core.cli import main
from comfyui_atelier.core.cli.terminal import TerminalStudio
from comfyui_atelier.core.imaging.pictures import to_image
from comfyui_atelier.core.runtime import limits
from comfyui_atelier.core.video.reading import read_footage
from comfyui_atelier.core.video.writing import write_video

CLIP = filming.pan(6)
QUICKLY = "--medium flat --effort instant --strokes 150 --device cpu"


def read(path):
    return torch.cat(list(read_footage(Path(path), Fraction(24))))


@pytest.fixture
def animate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(shlex.split(f"animate {QUICKLY} --json {line}")) == status, capsys.readouterr().err
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


def folder_of(frames, name="frames"):
    for number, frame in enumerate(frames, 8):  # so that 10 would sort before 8 as text
        core.save_picture(frame[None], f"{name}/{number}.png")


@pytest.mark.parametrize(
    ("name", "stored", "how"),
    [
        ("plain.mp4", CLIP, {}),
        ("upright.mov", CLIP.rot90(1, (2, 3)), {"turned": -90}),
        ("upside down.mp4", CLIP.rot90(2, (2, 3)), {"turned": 180}),
        ("deep.mp4", CLIP, {"pixels": "yuv420p10le"}),
        ("hd.mkv", CLIP, {"colorspace": 1}),
        ("full range.avi", CLIP, {"codec": "mjpeg", "pixels": "yuvj444p", "qmax": 2}),
        ("wide pixels.mp4", making.resize(CLIP, (64, 72)), {"sample_aspect_ratio": Fraction(4, 3)}),
        ("broadcast.ts", CLIP, {}),
        ("bare.h264", CLIP, {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_video_is_read_as_a_player_shows_it(name, stored, how, tmp_path):
    found = read(filming.film(tmp_path / name, stored, **how))
    assert found.shape == CLIP.shape and making.difference(found, CLIP) < 0.025
    assert (found - CLIP).mean((0, 2, 3)).abs().max() < 0.01


@pytest.mark.parametrize(("curve", "grey", "white"), [(18, 0.38, 0.75), (16, 0.38, 0.58)], ids=["HLG", "PQ"])
def test_hdr_has_its_grey_and_white_where_bt_2408_puts_them(curve, grey, white, tmp_path):
    levels = torch.tensor([grey, white, 1]).view(3, 1, 1, 1).expand(3, 3, 16, 16)
    found = read(filming.film(tmp_path / "a.mp4", levels, pixels="yuv420p10le", color_trc=curve, color_primaries=9))
    assert found.mean((1, 2, 3)).tolist() == pytest.approx([0.39, 0.9, 0.99], abs=0.02)


@pytest.mark.parametrize(
    ("source", "sound", "output"), [("a.mp4", "aac", "b.mp4"), ("a.mkv", "flac", "b.mov"), ("a.ts", None, "b.mkv")]
)
def test_uneven_times_colours_and_sound_are_kept(source, sound, output, tmp_path):
    source = filming.film(tmp_path / source, CLIP, ticks=[0, 3, 10, 40, 44, 90], sound=sound)
    footage = read_footage(source, Fraction(24))
    write_video(footage, tmp_path / output, footage)
    assert filming.times(tmp_path / output) == pytest.approx([0, 0.03, 0.1, 0.4, 0.44, 0.9], abs=0.002)
    assert (read(tmp_path / output) - CLIP).mean((0, 2, 3)).abs().max() < 0.015
    assert filming.sound_of(tmp_path / output) == (sound and pytest.approx((1, 440), rel=0.1))


def test_a_folder_of_odd_frames_becomes_a_video_or_frames_and_none_is_replaced(animate, cpu):
    folder_of(clip := CLIP[:3, :, :63, :95])
    assert animate("frames -o a.mp4 --fps '12,5 fps'")["frames"] == 3
    assert filming.times("a.mp4") == [0, 0.08, 0.16] and read("a.mp4").shape[2:] == (64, 96)
    settings = core.AnimateSettings(effort="instant", strokes=150)
    wanted = torch.cat(list(core.animate(read("frames"), core.load_artist("flat"), settings, studio=cpu)))
    assert animate("frames -o out")["output"] == "out" and (read("out") - wanted).abs().max() < 0.003
    assert all(making.correlation(frame[None], source[None]) > 0.9 for frame, source in zip(wanted, clip, strict=True))
    assert animate("frames/8.png -o out --seed 1")["output"].endswith("out-2")
    assert len(read("out-2")) == 1 and (read("out") - wanted).abs().max() < 0.003


def test_masks_come_from_a_video_or_from_one_picture(animate):
    masks = torch.zeros(2, 3, 32, 48)
    masks[0, ..., :24] = masks[1, ..., 24:] = 1
    filming.film("a.mp4", CLIP[:2]), filming.film("masks.mp4", masks), core.save_picture(masks[:1], "left.png")
    animate("a.mp4 -o each --mask masks.mp4 --edge stencil"), animate("a.mp4 -o one --mask left.png --edge stencil")
    for folder, bare in (("each", [[False, True], [True, False]]), ("one", [[False, True]] * 2)):
        assert (read(folder)[..., [20, 76]].amin((1, 2)) > 0.95).tolist() == bare


def test_a_signal_keeps_the_frames_so_far_with_their_sound(animate, monkeypatch):
    filming.film("a.mp4", CLIP, sound="aac")
    monkeypatch.setattr(TerminalStudio, "show", lambda *shown: shown[3] == "frame 2 of 6" and signal.raise_signal(15))
    assert "Stopped early" in animate("a.mp4 -o b.mp4", 143)
    assert filming.times("b.mp4") == [0, 0.1] and filming.sound_of("b.mp4")[0] == pytest.approx(0.2, abs=0.05)


def test_a_frame_that_cannot_be_read_keeps_those_before_it(animate):
    folder_of(CLIP[:3])
    Path("frames/10.png").write_bytes(Path("frames/10.png").read_bytes()[:999])
    said = animate("frames -o b.mp4", 1)
    assert "10.png is damaged" in said and "b.mp4" in said and len(read("b.mp4")) == 2


def test_bad_input_is_refused_before_any_work(animate, monkeypatch):
    filming.film("a.mp4", CLIP), filming.film("a.mkv", CLIP.repeat(5, 1, 1, 1)), filming.film("two.mp4", CLIP[:2])
    filming.film("indexed.mp4", CLIP.repeat(5, 1, 1, 1), options={"movflags": "faststart"})
    for name in ("a.mp4", "a.mkv", "indexed.mp4"):
        Path(f"cut {name}").write_bytes((whole := Path(name).read_bytes())[: len(whole) * 2 // 3])
    Path("list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    Path("empty.mp4").touch()
    folder_of(CLIP[:2]), to_image(CLIP[..., :50]).save("frames/odd.png"), Image.new("L", (8, 8)).save("black.png")
    filming.film("wide.mp4", torch.zeros(1, 3, 2, limits.VIDEO_SIDE + 2))
    to_image(CLIP).save("moving.webp", save_all=True, append_images=[to_image(CLIP[1:])])
    for line, cause in {
        "moving.webp": "holds several pictures",
        "'cut a.mp4'": "cut a.mp4 is damaged or cut off",
        "'cut a.mkv'": "cut a.mkv is damaged or cut off",
        "'cut indexed.mp4'": "cut indexed.mp4 is damaged or cut off",
        "list.mp4": "is not a video",
        "empty.mp4": "is not a video",
        "gone.mp4": "No such file",
        "frames": "odd.png is 50 × 64, but the first frame is 96 × 64",
        "wide.mp4": "the limit is 4,096",
        "a.mp4 --size 5000": "the limit is 4,096",
        "a.mp4 --mask two.mp4": "The mask has 2 frames and the video has 6",
        "a.mp4 --mask black.png": "nothing to paint",
        "a.mp4 --focus black.png": "focus marks nothing",
        "a.mp4 --fps 0": "not a frame rate",
        "a.mp4 -o a.mp4": "also an input",
        "a.mp4 -o b.gif": "end it in .mp4",
    }.items():
        assert cause in animate(f"-o b.mp4 {line}", 1), line
    monkeypatch.setattr(limits, "FRAMES", 20)
    assert "Too many frames" in animate("a.mkv -o b.mp4", 1)
    assert not [*Path().glob("b.*"), *Path().glob(".*")]
