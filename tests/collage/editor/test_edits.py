import json

import making
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from comfyui_atelier.core import AtelierError, render_artwork
from comfyui_atelier.core.artwork import Patch
from comfyui_atelier.core.collage.editor import edits, results

NAME = "a" * 32 + ".atelier"


def applied(artwork, **state):
    return edits.apply_edits(artwork, edits.parse_edits(json.dumps({"version": 1, "snapshot": NAME} | state)))


def test_edits_change_what_they_name_and_nothing_else():
    artwork = making.artwork(making.patch_layer(3), making.stroke_layer())
    layer, strokes = applied(
        artwork, changed={0: {"deleted": True}, 2: {"shear": 0.25, "pinned": True}}, added=[{"source": 1}]
    ).layers
    wanted = making.patches(3)[1:]
    wanted[1, Patch.SHEAR] = 0.25
    assert torch.equal(layer.patches[:2], wanted) and strokes is artwork.layers[1]
    assert (layer.sources.tolist(), layer.pinned.tolist()) == ([1, 2, 1], [False, True, False])
    assert [getattr(Patch, name.upper()) for name in edits.COLUMNS] == list(range(Patch.COLUMNS))


numbers = st.one_of(st.floats(-2, 2), st.floats(), st.integers(-1, 4), st.text(max_size=2), st.none())
patch_edits = st.dictionaries(st.sampled_from([*edits.PatchEdit.model_fields, "other"]), numbers, max_size=3)


@given(st.dictionaries(st.integers(-1, 3), patch_edits, max_size=2), st.lists(patch_edits, max_size=2))
def test_any_state_renders_or_is_refused(changed, added):
    try:
        artwork = applied(making.artwork(making.patch_layer(3, shadow=1)), changed=changed, added=added)
    except AtelierError as error:
        assert "\n" not in str(error)
    else:
        assert render_artwork(artwork, 40).isfinite().all()


@pytest.mark.parametrize(
    "text",
    ["{", "[" * 10**5, " " * 2**23, json.dumps({"version": 2, "snapshot": NAME})],
    ids=["cut", "deep", "long", "newer"],
)
def test_unreadable_state_is_refused(text):
    with pytest.raises(AtelierError):
        edits.parse_edits(text)


def test_edits_never_meet_another_artwork(tmp_path):
    first, again, other = (
        edits.take_snapshot(making.artwork(making.patch_layer(seed=seed)), tmp_path) for seed in (0, 0, 1)
    )
    assert first == again != other
    (tmp_path / other).replace(tmp_path / first)
    with pytest.raises(AtelierError, match="has been changed"):
        edits.open_snapshot(first, tmp_path)


def test_a_result_is_taken_by_its_name_or_by_exactly_the_edits_that_it_came_from(tmp_path):
    mine, theirs = (edits.Edits(version=1, snapshot=NAME, changed={row: {"pinned": True}}) for row in (0, 1))
    made = [making.artwork(making.patch_layer(count)) for count in (2, 3)]
    names = [results.keep_result(artwork, state, tmp_path) for artwork, state in zip(made, (mine, theirs), strict=True)]

    def taken(name, state):
        return len(edits.open_snapshot(results.take_result(name, state, tmp_path), tmp_path).layers[0])

    assert (taken(None, mine), taken(None, theirs), taken(names[1], mine)) == (2, 3, 3)
    for name, cause in ((None, "no result yet"), ("../*.result", "not a result's name")):
        with pytest.raises(AtelierError, match=cause):
            taken(name, edits.Edits(version=1, snapshot=NAME))


def test_old_results_make_way_but_snapshots_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "_KEPT_BYTES", 0)
    state = edits.Edits(version=1, snapshot=edits.take_snapshot(making.artwork(making.patch_layer(1)), tmp_path))
    _, newest = (results.keep_result(making.artwork(making.patch_layer(count)), state, tmp_path) for count in (2, 3))
    assert {path.name for path in tmp_path.iterdir()} == {state.snapshot, newest}


def test_deleting_every_patch_keeps_the_library(tmp_path):
    emptied = applied(making.artwork(making.patch_layer(1)), changed={0: {"deleted": True}})
    (layer,) = edits.open_snapshot(edits.take_snapshot(emptied, tmp_path), tmp_path).layers
    assert len(layer) == 0 and [cutout.name for cutout in layer.cutouts] == ["cat", "coffee", "rocket"]
