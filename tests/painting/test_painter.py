import itertools

import making
import pytest
import torch

from comfyui_atelier.core import (
    MEDIA,
    Artist,
    AtelierError,
    DecodeSettings,
    PaintSettings,
    compare,
    decode,
    load_artist,
    paint,
    render_artwork,
)
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.imaging.pictures import from_image
from comfyui_atelier.core.objectives.pixels import psnr
from comfyui_atelier.core.painting.palettes import palette_of


@pytest.fixture
def painted(cpu):
    def paint_with(artist="oil", subject=None, focus=None, mask=None, over=None, **settings):
        artist = load_artist(artist) if isinstance(artist, str) else artist
        settings = PaintSettings(**{"strokes": 300, "effort": "instant"} | settings)
        return paint(
            making.photo() if subject is None else subject,
            artist,
            settings,
            focus=focus,
            mask=mask,
            over=over,
            studio=cpu,
        )

    return paint_with


@pytest.mark.parametrize("name", MEDIA)
def test_a_shipped_artist_paints_its_subject_within_its_mediums_limits(name, painted):
    artist = load_artist(name)
    artwork, medium = painted(name, effort="quick", strokes=600), artist.medium
    assert medium == MEDIA[name] and artist.provenance.finished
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


def test_refining_a_style_stays_near_the_artists_strokes(painted):
    first, refined = (painted(effort=effort).layers[0].strokes for effort in ("instant", "fine"))
    moved = (refined - first)[:, :2].norm(dim=1) / first[:, Stroke.WIDTH]
    assert 0.1 < moved.mean() < moved.max() < 3


def test_realism_and_dirdist_steer_refining(painted):
    def error(**settings):
        picture = render_artwork(painted(effort="quick", **settings))
        return making.difference(picture, making.photo()), compare(picture, making.photo(), draw=False).distances[0]

    assert error(realism=6)[0] < error(realism=0)[0]
    assert error(dirdist=4)[1] < error()[1]


@pytest.mark.parametrize("name", ["oil", "flat"])
def test_the_same_seed_gives_exactly_the_same_picture(name, painted, two_threads):
    first, again, other = (render_artwork(painted(name, effort="quick", seed=seed)) for seed in (1, 1, 2))
    assert torch.equal(first, again) and not torch.equal(first, other)


@pytest.mark.parametrize("size", [(90, 300), (301, 77)])
def test_oil_reaches_the_edges(size, painted):
    cover = render_artwork(
        painted(subject=making.resize(making.photo("coffee"), size), strokes=2000), background=False
    )[0, 3]
    assert cover.shape == size and min(edge.mean() for edge in (cover[0], cover[-1], cover[:, 0], cover[:, -1])) > 0.85


@pytest.mark.parametrize(("strokes", "passes"), [(10, 24), (77, 1), (50_000, 3)])
def test_any_count_of_strokes_and_passes(strokes, passes, painted):
    (layer,) = painted(strokes=strokes, passes=passes).layers
    assert len(layer) == strokes and len(layer.passes) == min(passes, strokes) and layer.strokes.isfinite().all()


def test_focus_draws_more_and_finer_strokes(painted):
    def on_the_left(**more):
        strokes = painted(**more).layers[0].strokes
        return strokes[strokes[:, Stroke.X] < 0.5, Stroke.WIDTH]

    plain, focused = on_the_left(), on_the_left(focus=from_image(making.left_half()))
    assert len(focused) > 1.2 * len(plain) and focused.median() < 0.85 * plain.median()


def test_nothing_is_painted_outside_a_mask_even_over_an_artwork(painted):
    earlier = making.artwork(making.patch_layer(), size=(85, 128))
    both = painted(mask=from_image(making.left_half((50, 50))), over=earlier, effort="quick")
    picture, before = render_artwork(both), render_artwork(earlier)
    assert len(both.layers) == 2 and torch.equal(picture[..., 67:], before[..., 67:])
    assert making.correlation(picture[..., :60], making.photo()[..., :60]) > 0.85


@pytest.mark.parametrize("as_alpha", [True, False])
def test_hidden_colour_changes_nothing(as_alpha, painted):
    def picture(hidden):
        subject, mask = making.photo().clone(), torch.ones(1, 1, 85, 128)
        subject[..., 64:], mask[..., 64:] = hidden, 0
        return render_artwork(
            painted(subject=torch.cat([subject, mask], 1)) if as_alpha else painted(subject=subject, mask=mask)
        )

    assert torch.equal(picture(0), picture(0.7)) and picture(0)[..., 66:].min() > 0.99


def test_an_empty_mask_is_refused(painted):
    with pytest.raises(AtelierError, match="nothing to paint"):
        painted(mask=torch.zeros(1, 1, 9, 9))


def test_a_palette_from_a_picture():
    stripes = torch.eye(3).view(1, 3, 1, 3).repeat_interleave(20, 3).expand(1, 3, 20, 60)
    assert sorted(palette_of(stripes, 3).split()) == ["#0000ff", "#00ff00", "#ff0000"]


@pytest.mark.parametrize("name", ["ink", "dabs", "watercolour"])
def test_the_decoder_sees_through_the_medium_at_any_size(name, painted):
    artwork = painted(name, strokes=900)
    for size in (300, 901):
        painting = render_artwork(artwork, size)
        seen = decode(painting, load_artist(name), DecodeSettings(strokes=900))
        assert seen.shape == painting.shape
        assert making.difference(seen, making.photo(side=451)) < 0.7 * making.difference(
            painting, making.photo(side=451)
        )


def test_the_decoder_in_strips_gives_the_same(cpu):
    decoder, picture = load_artist("ink").networks.decoder, making.photo("astronaut", 300)
    torch.testing.assert_close(decoder(picture, MEDIA["oil"], 64), decoder(picture, MEDIA["oil"]), atol=1e-4, rtol=0)
