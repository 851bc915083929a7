import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import making
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from comfyui_atelier.core import (
    MEDIA,
    AtelierError,
    load_artist,
    load_artwork,
    render_artwork,
    save_artwork,
)
from comfyui_atelier.core.artwork import Blend, Patch
from comfyui_atelier.core.files.artwork_file import artwork_bytes
from comfyui_atelier.core.painting.artist import SHIPPED


def everything(seed=0, medium="oil", blend="paper", count=5):
    patches = making.patch_layer(count, seed, blend=blend, shadow=0.5)
    patches = replace(
        patches, pinned=torch.arange(count) == 1, history=((patches.patches.flip(0), patches.sources),) * 2
    )
    strokes = making.stroke_layer(count, medium, seed, making.left_half())
    return making.artwork(patches, strokes, backdrop=making.sample("rocket").resize((16, 12)))


@given(st.integers(0, 999), st.sampled_from(list(MEDIA)), st.sampled_from(Blend.__args__), st.integers(0, 9))
def test_an_artwork_comes_back_whole(tmp_path, seed, medium, blend, count):
    artwork = everything(seed, medium, blend, count)
    loaded = load_artwork(save_artwork(artwork, tmp_path / "a.atelier"))
    assert torch.equal(render_artwork(loaded, 60), render_artwork(artwork, 60))
    assert artwork_bytes(loaded) == artwork_bytes(artwork)
    assert torch.equal(loaded.layers[0].pinned, artwork.layers[0].pinned) and len(loaded.layers[0].history) == 2


def test_saving_never_overwrites(tmp_path):
    names = [save_artwork(everything(seed), tmp_path / "a.atelier").name for seed in (0, 0, 1, 2)]
    assert names == ["a.atelier", "a.atelier", "a-2.atelier", "a-3.atelier"]


def test_those_who_save_under_one_name_at_once_all_keep_their_work(tmp_path, monkeypatch):
    together = threading.Barrier(4)
    monkeypatch.setattr("os.fsync", lambda _: together.wait(30))
    with ThreadPoolExecutor(4) as pool:
        names = pool.map(lambda side: save_artwork(making.artwork(size=(side, 9)), tmp_path / "a.atelier"), range(1, 5))
    assert [load_artwork(name).size[0] for name in names] == [1, 2, 3, 4]


def with_first(column, value):
    layer = making.patch_layer()
    layer.patches[0, column] = value
    return making.artwork(layer)


def test_a_speck_of_a_patch_and_a_rounded_up_white_open_again(tmp_path):
    artwork = replace(with_first(Patch.SIZE, 1e-7), background=(1 + 1e-7, 1, 1))
    loaded = load_artwork(save_artwork(artwork, tmp_path / "a.atelier"))
    assert making.difference(render_artwork(loaded), render_artwork(artwork)) < 1e-6


UNSAVEABLE = {
    "0.patches": lambda: with_first(Patch.X, torch.nan),
    "a patch's size": lambda: with_first(Patch.SQUEEZE, 5),
    "0.strokes": lambda: making.artwork(replace(making.stroke_layer(), passes=(1,))),
    "size": lambda: making.artwork(size=(20_000, 10)),
}


@pytest.mark.parametrize("cause", UNSAVEABLE)
def test_what_would_not_open_again_is_not_saved(cause, tmp_path):
    with pytest.raises(AtelierError, match=f"can't be saved.*{cause}"):
        save_artwork(UNSAVEABLE[cause](), tmp_path / "a.atelier")
    assert not list(tmp_path.iterdir())


def opens_or_is_refused(path):
    try:
        assert render_artwork(load_artwork(path), 40).isfinite().all()
    except AtelierError as error:
        assert "\n" not in str(error)


@given(st.data())
def test_damaged_bytes_open_or_are_refused(tmp_path, data):
    damaged = bytearray(artwork_bytes(everything()))
    for _ in range(data.draw(st.integers(1, 4))):
        damaged[data.draw(st.integers(0, 4000))] = data.draw(st.integers(0, 255))
    (tmp_path / "a.atelier").write_bytes(damaged)
    opens_or_is_refused(tmp_path / "a.atelier")


def rewritten(folder, change):
    path = save_artwork(everything(), folder / "a.atelier")
    with safetensors.safe_open(path, "pt") as file:
        envelope = json.loads(file.metadata()["atelier"])
    tensors = safetensors.torch.load(path.read_bytes())
    change(envelope, tensors)
    path.write_bytes(safetensors.torch.save(tensors, {"atelier": json.dumps(envelope)}))
    return path


@given(
    st.sampled_from(["0.patches", "1.strokes"]),
    st.lists(st.tuples(st.integers(0, 11), st.sampled_from([0, 1e-30, 1e-5, -1, 4, 1e5, -1e5])), max_size=4),
)
def test_extreme_numbers_render_or_are_refused(tmp_path, table, changes):
    def change(_, tensors):
        for column, value in changes:
            tensors[table][0, column] = value

    opens_or_is_refused(rewritten(tmp_path, change))


FAULTS = {
    "update Atelier": lambda envelope, _: envelope.update(version=99),
    "size": lambda envelope, _: envelope["header"].update(size=[10**6, 10]),
    "Too many strokes": lambda envelope, _: envelope["header"]["layers"][1].update(passes=[10**9]),
    "cut-out": lambda _, tensors: tensors["0.sources"].fill_(3),
    "0.patches": lambda _, tensors: tensors["0.patches"].fill_(torch.nan),
    "1.strokes": lambda _, tensors: tensors.pop("1.strokes"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named(cause, tmp_path):
    with pytest.raises(AtelierError, match=cause):
        load_artwork(rewritten(tmp_path, FAULTS[cause]))


def test_cut_files_and_files_of_the_other_kind(tmp_path):
    artist, artwork = SHIPPED / "oil.safetensors", save_artwork(everything(), tmp_path / "a.atelier")
    for load, own, other in ((load_artwork, artwork, artist), (load_artist, artist, artwork)):
        (tmp_path / "cut").write_bytes(own.read_bytes()[:-100])
        with pytest.raises(AtelierError, match="cut short"):
            load(tmp_path / "cut")
        with pytest.raises(AtelierError, match="not an art"):
            load(other)
