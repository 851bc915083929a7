import io
import pickle

import making
import numpy as np
import pytest
import torch
from cutouts import area_ratio, on_a_table
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from comfyui_atelier.core import AtelierError, Library, LibrarySettings
from comfyui_atelier.core.collage.library.cutouts import flooded
from comfyui_atelier.core.collage.library.npy import read_patch_set
from comfyui_atelier.core.imaging.pictures import from_image


def disc_on(backdrop, middle=None):
    """A dark red disc with smooth edges, as a JPEG, and its true mask."""
    mask = Image.new("L", (960, 800))
    ImageDraw.Draw(mask).ellipse((200, 120, 760, 680), 255)
    mask, paint = mask.reduce(4), Image.new("RGB", (240, 200), (150, 20, 20))
    if middle:
        ImageDraw.Draw(paint).ellipse((100, 80, 140, 120), middle)
    stream = io.BytesIO()
    Image.composite(paint, Image.new("RGB", mask.size, backdrop), mask).save(stream, "JPEG", quality=92, subsampling=0)
    return Image.open(stream), np.asarray(mask) > 127


@pytest.mark.parametrize("backdrop", ["white", "#808080", "#20c040", "#101018"])
def test_a_flooded_cutout_has_the_true_shape_and_no_halo(backdrop):
    image, truth = disc_on(backdrop)
    pixels = np.asarray(flooded(image)).astype(int)
    found = pixels[..., 3] > 127
    assert (found & truth).sum() / (found | truth).sum() > 0.985
    assert np.abs(pixels[pixels[..., 3] > 30][:, :3] - (150, 20, 20)).max() < 30


def test_white_inside_an_object_is_kept_and_a_hole_is_not():
    assert flooded(disc_on("white", "white")[0]).getpixel((120, 100))[3] == 255
    assert flooded(disc_on("#20c040", "#20c040")[0]).getpixel((120, 100))[3] == 0


def test_a_folder_as_people_have_it(tmp_path):
    soft = making.cutouts()[0].image
    soft.save(tmp_path / "10.PNG")
    disc_on("white")[0].save(tmp_path / "2.jpg")
    making.sample("coffee").save(tmp_path / "été 夏.webp")
    (tmp_path / "more.png").mkdir()
    for junk in (".DS_Store", "Thumbs.db", "notes.txt", "._2.jpg"):
        (tmp_path / junk).write_bytes(b"junk")
    cutouts = Library.from_folder(tmp_path, LibrarySettings(scraps=2)).cutouts
    assert [cutout.name for cutout in cutouts] == ["2", "10", "été 夏-1", "été 夏-2"]
    assert cutouts[0].image.size == pytest.approx((140, 140), abs=2)
    assert cutouts[1].image.getchannel("A") == soft.getchannel("A")
    assert 0.3 < from_image(cutouts[2].image)[:, 3].mean() < 0.95

    (tmp_path / "broken.jpg").write_bytes((tmp_path / "2.jpg").read_bytes()[:900])
    with pytest.raises(AtelierError, match=r"broken\.jpg is damaged"):
        Library.from_folder(tmp_path)


def test_masks_give_several_objects_to_a_photograph():
    two, one = torch.zeros(2, 1, 1, 43, 64)
    two[..., 5:15, 5:15] = two[..., 25:40, 30:60] = one[..., :20, 40:] = 1
    library = Library.from_pictures([making.photo()], [two, one])
    assert [cutout.image.width for cutout in library.cutouts] == pytest.approx([20, 60, 48], abs=3)
    with pytest.raises(AtelierError, match="don't pair up"):
        Library.from_pictures([making.photo()] * 3, [two, one])
    with pytest.raises(AtelierError, match="nothing to cut from picture 1"):
        Library.from_pictures([making.photo()], [0 * one])


def test_normalising_evens_out_brightness():
    greys = [torch.full((1, 3, 8, 8), level) for level in (0.1, 0.9)]
    library = Library.from_pictures(greys, settings=LibrarySettings(method="alpha", normalise=True))
    assert [cutout.image.getpixel((0, 0))[0] for cutout in library.cutouts] == pytest.approx([140, 140], abs=2)


def test_merging_keeps_places_and_drops_repeats():
    merged = making.library() + Library((making.square("red"), *making.cutouts()))
    assert [cutout.name for cutout in merged.cutouts] == ["cat", "coffee", "rocket", "red"]


def patch_set(shapes, protocol=3, order="C"):
    arrays = np.empty(len(shapes), object)
    for index, shape in enumerate(shapes):
        arrays[index] = np.asarray(np.random.default_rng(index).integers(0, 256, (*shape, 4), np.uint8), order=order)
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, np.lib.format.header_data_from_array_1_0(arrays))
    pickle.dump(arrays, stream, protocol)
    return arrays, stream.getvalue()


@given(
    st.lists(st.tuples(st.integers(1, 300), st.integers(1, 9)), min_size=1, max_size=5),
    st.sampled_from([3, 4]),
    st.sampled_from("CF"),
)
def test_arnheims_patch_sets_are_read_exactly(tmp_path, shapes, protocol, order):
    arrays, data = patch_set(shapes, protocol, order)
    (tmp_path / "set.npy").write_bytes(data)
    assert all(np.array_equal(*pair) for pair in zip(read_patch_set(tmp_path / "set.npy"), arrays, strict=True))


def test_a_set_of_one_size_has_no_pickle(tmp_path):
    np.save(tmp_path / "set.npy", np.full((3, 5, 6, 4), 200, np.uint8))
    assert [cutout.image.size for cutout in Library.from_folder(tmp_path).cutouts] == [(6, 5)] * 3


def test_a_pickles_code_never_runs(tmp_path):
    class Touches:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    np.save(tmp_path / "set.npy", np.array([Touches()]))
    with pytest.raises(AtelierError, match="not a set of 8-bit RGBA patches"):
        read_patch_set(tmp_path / "set.npy")
    assert not (tmp_path / "touched").exists()


@given(st.data())
def test_a_damaged_set_is_read_whole_or_refused(tmp_path, data):
    damaged = bytearray(patch_set([(2, 3), (1, 2)])[1])
    for _ in range(3):
        damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    (tmp_path / "set.npy").write_bytes(damaged)
    try:
        assert [image.mode for image in read_patch_set(tmp_path / "set.npy")] == ["RGBA"] * 2
    except AtelierError as error:
        assert "set.npy" in str(error)


def test_nothing_that_a_mask_marks_is_dropped():
    mask = torch.zeros(1, 1, 300, 451)
    mask[..., :200, :200], mask[..., 280:290, 400:410], mask[..., 230:232, 100:102] = 1, 1, 1
    cutouts = Library.from_pictures([making.photo(side=451)], [mask]).cutouts
    assert [cutout.image.size for cutout in cutouts] == [(200, 232), (10, 10)]


def test_an_object_on_a_table_loses_its_shadow_and_its_gap():
    mug = Image.new("RGBA", (300, 200))
    ImageDraw.Draw(mug).ellipse((150, 30, 295, 170), outline="teal", width=20)
    ImageDraw.Draw(mug).rectangle((0, 0, 180, 199), "teal")
    for seed in range(3):
        assert area_ratio(*on_a_table(mug, np.random.default_rng(seed))) == pytest.approx(1, abs=0.05)


def test_land_in_fog_is_not_an_object():
    y, x = np.mgrid[-1:1:200j, -1:1:300j]
    hill = np.exp(-((2 * x) ** 4) - (5 * y - np.sin(6 * x) / 2) ** 2)[..., None]
    assert flooded(Image.fromarray(((200, 205, 210) - 90 * hill).astype(np.uint8))) is None


@pytest.mark.parametrize("method", ["torn", "cut"])
def test_tearing_goes_around_a_face(method):
    """The face is marked in the blue channel's lowest bit."""
    pixels = np.array(making.sample("astronaut"))
    pixels[..., 2] &= 254
    pixels[75:170, 180:270, 2] |= 1
    for cutout in Library.from_pictures([from_image(pixels)], settings=LibrarySettings(method=method)).cutouts:
        piece = np.asarray(cutout.image)
        assert (piece[..., 2] & 1)[piece[..., 3] == 255].sum() >= 95 * 90
