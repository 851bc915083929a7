import itertools

import making
import pytest
import torch

from comfyui_atelier.core import (
    MEDIA,
    Artist,
    DecodeSettings,
    compare,
    decode,
    load_artist,
    render_artwork,
)
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.objectives.pixels import psnr
from comfyui_atelier.core.painting.media import TRADITIONAL
from comfyui_atelier.core.painting.palettes import palette_of


@pytest.mark.parametrize("name", TRADITIONAL)
def test_a_shipped_artist_paints_its_subject_within_its_mediums_limits(name, painted):
    artist = load_artist(name)
    medium = artist.medium.but(emphasis=0, underpainting=False, margin=0)  # which have brushes of their own
    artwork = painted(artist.with_medium(medium), effort="quick", strokes=600)
    assert artist.provenance.finished
    assert making.correlation(render_artwork(artwork), making.photo()) > 0.8
    strokes, spacing = artwork.layers[0].strokes, (artwork.extent[0] * artwork.extent[1] / 600) ** 0.5
    width, opacity = strokes[:, Stroke.WIDTH] / spacing, strokes[:, Stroke.OPACITY]
    assert len(strokes) == 600 and strokes[:, Stroke.BEND].abs().max() <= medium.curvature + 1e-6
    assert (
        0.999 * medium.finest / medium.pressure
        <= width.min()
        <= width.max()
        <= 1.001 * medium.broadest * medium.pressure
    )
    assert medium.min_opacity - 1e-6 <= opacity.min() <= opacity.max() <= medium.max_opacity + 1e-6
    if medium.colours:
        assert (strokes[:, None, Stroke.COLOUR] - torch.tensor(medium.colours)).abs().amax(2).amin(1).max() < 1e-6


def test_the_network_beats_the_classic_technique_and_refining_beats_both(painted):
    choices = (Artist(MEDIA["flat"]), "instant"), ("flat", "instant"), ("flat", "quick")
    scores = [psnr(render_artwork(painted(artist, effort=effort)), making.photo()) for artist, effort in choices]
    assert all(later > earlier + 1.5 for earlier, later in itertools.pairwise(scores))


def without_close_ups(name):
    return load_artist(name).with_medium(MEDIA[name].but(emphasis=0))


def test_refining_a_style_stays_near_the_artists_strokes(painted):
    first, refined = (
        painted(without_close_ups("dabs"), effort=effort, strokes=100).layers[0].strokes
        for effort in ("instant", "quick")
    )
    moved = (refined - first)[:, :2].norm(dim=1) / first[:, Stroke.WIDTH]
    assert 0.1 < moved.mean() < moved.max() < 3


def test_realism_and_dirdist_steer_refining(painted):
    def error(artist="oil", **settings):
        picture = render_artwork(painted(artist, effort="quick", **settings))
        return making.difference(picture, making.photo()), compare(picture, making.photo(), draw=False).distances[0]

    assert error(realism=6)[0] < error(realism=0)[0]
    even = without_close_ups("oil")  # which would make the eyes crisper than the subject's
    assert error(even, dirdist=4)[1] < error(even)[1]


@pytest.mark.parametrize("name", ["oil", "flat"])
def test_the_same_seed_gives_exactly_the_same_picture(name, painted, two_threads):
    first, again, other = (
        render_artwork(painted(name, effort="quick", seed=seed, passes=1, strokes=100)) for seed in (1, 1, 2)
    )
    assert torch.equal(first, again) and not torch.equal(first, other)


@pytest.mark.parametrize("size", [(90, 300), (301, 77)])
def test_oil_reaches_the_edges(size, painted):
    cover = render_artwork(
        painted(subject=making.resize(making.photo("coffee"), size), strokes=2000), background=False
    )[0, 3]
    assert cover.shape == size and min(edge.mean() for edge in (cover[0], cover[-1], cover[:, 0], cover[:, -1])) > 0.85


@pytest.mark.parametrize(("strokes", "passes"), [(1, 6), (3, 2), (10, 24), (77, 1), (50_000, 2)])
def test_any_count_of_strokes_and_passes(strokes, passes, painted):
    for name in ("flat", "oil", "watercolour") if strokes < 1000 else ("flat",):
        (layer,) = painted(Artist(MEDIA[name]), strokes=strokes, passes=passes).layers
        assert len(layer) == strokes == sum(layer.passes) and layer.strokes.isfinite().all()
        assert name != "flat" or len(layer.passes) == min(passes, strokes)


def test_a_palette_from_a_picture():
    stripes = torch.eye(3).view(1, 3, 1, 3).repeat_interleave(20, 3).expand(1, 3, 20, 60)
    assert sorted(palette_of(stripes, 3).split()) == ["#0000ff", "#00ff00", "#ff0000"]


@pytest.mark.parametrize("name", ["ink", "dabs", "watercolour"])
def test_the_decoder_sees_through_the_medium_at_any_size(name, painted):
    subject = making.photo("coffee", 451)
    artwork = painted(load_artist(name).with_medium(MEDIA[name].but(margin=0)), subject, strokes=900)
    for size in (300, 701):
        painting = render_artwork(artwork, size)
        seen = decode(painting, load_artist(name), DecodeSettings(strokes=900))
        assert seen.shape == painting.shape
        assert making.difference(seen, subject) < 0.7 * making.difference(painting, subject)


def test_the_decoder_in_strips_gives_the_same(cpu):
    decoder, picture = load_artist("ink").networks.decoder, making.photo("astronaut", 300)
    torch.testing.assert_close(decoder(picture, MEDIA["oil"], 64), decoder(picture, MEDIA["oil"]), atol=1e-4, rtol=0)
