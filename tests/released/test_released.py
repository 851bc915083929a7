"""Work saved by each release opens, and looks as it did. Each picture here was rendered by that release."""

import json
from pathlib import Path

import making
import pytest
import safetensors.torch
import torch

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


def test_a_trained_artist_lays_the_strokes_that_it_did(cpu):
    artist, instant = core.load_artist(FIRST / "artist.safetensors"), core.PaintSettings(effort="instant")
    wanted = core.load_picture(FIRST / "artist.png")
    again, other = (
        core.render_artwork(core.paint(making.photo("cat", 72), artist, instant.but(seed=seed), studio=cpu))
        for seed in (0, 1)
    )
    # Another CPU rounds differently, which moves some strokes.
    assert making.difference(again, wanted) < 0.6 * making.difference(other, wanted)


@pytest.mark.parametrize("shipped", [True, False], ids=["a shipped medium", "the user's own"])
def test_an_unfinished_training_goes_on_from_its_checkpoint(shipped, tmp_path, cpu):
    with safetensors.safe_open(FIRST / "artist.safetensors", "pt") as file:
        envelope = json.loads(file.metadata()["atelier"])
    tensors = safetensors.torch.load_file(FIRST / "artist.safetensors")
    earlier, photographs = (
        core.load_artist(FIRST / "artist.safetensors"),
        core.Photographs.from_pictures(making.photo()),
    )
    values = torch.nn.utils.parameters_to_vector(earlier.networks.parameters())
    tensors |= {"checkpoint.values": values, "checkpoint.mean": 0 * values, "checkpoint.variance": 1e4 + 0 * values}
    envelope["header"]["provenance"] |= {"finished": False, "training_list": photographs.list_digest}
    if shipped:  # which has changed since
        envelope["header"]["medium"] |= {"strokes": 3500, "palette": ""}
    assert envelope["version"] == 1
    path = tmp_path / "mine.safetensors"
    path.write_bytes(safetensors.torch.save(tensors, {"atelier": json.dumps(envelope)}))

    settings, medium = core.TrainSettings(steps=42, batch=1, crop=32), core.MEDIA["oil"] if shipped else earlier.medium
    with pytest.raises(making.Cancelled):
        core.train(photographs, medium, path, settings, studio=making.CancelsAfter(2))
    resumed = core.load_artist(path)
    moved = torch.nn.utils.parameters_to_vector(resumed.networks.parameters()) - values
    assert resumed.provenance.steps == 41 and resumed.medium.texture == "bristle"
    assert moved.abs().max() < 1e-5  # the stored variance is so large that a step moves nothing
