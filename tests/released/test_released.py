"""Work saved by each release opens, and looks as it did. Each picture here was rendered by that release."""

from pathlib import Path

import pytest

from comfyui_atelier import core
from comfyui_atelier.core.collage.editor import edits

FIRST = Path(__file__).parent / "0.1.0"


def looks_like(artwork, picture):
    return (core.render_artwork(artwork) - core.load_picture(picture)).abs().max() < 0.01


@pytest.mark.parametrize("file", sorted(FIRST.glob("*.atelier")), ids=lambda file: file.stem)
def test_an_artwork_looks_as_it_did_and_still_does_when_saved_again(file, tmp_path):
    artwork = core.load_artwork(file)
    again = core.load_artwork(core.save_artwork(artwork, tmp_path / file.name))
    assert looks_like(artwork, file.with_suffix(".png")) and looks_like(again, file.with_suffix(".png"))


def test_an_editors_state_gives_the_collage_that_it_did():
    state = edits.parse_edits((FIRST / "editor" / "state.json").read_text())
    edited = edits.apply_edits(edits.open_snapshot(state.snapshot, FIRST / "editor"), state)
    assert looks_like(edited, FIRST / "editor" / "edited.png") and edited.layers[0].pinned.sum() == 1
