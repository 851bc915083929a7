import making
import pytest
import torch
from skimage.color import rgb2hsv

from comfyui_atelier.core import (
    MEDIA,
    Artist,
    AtelierError,
    ImagineSettings,
    PaintSettings,
    compare,
    imagine,
    load_artist,
    paint,
)
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.imagination import pyramid
from comfyui_atelier.core.imaging.pictures import from_image
from comfyui_atelier.core.objectives.style import StyleLoss, features, load_vgg

SUBJECT = making.photo("coffee")


@pytest.fixture
def imagined(cpu, short_draft):
    short_draft((90, 10), (128, 30))

    def run(inspirations, subject=SUBJECT, weights=None, mask=None, **settings):
        return imagine(
            subject, inspirations, ImagineSettings(effort="draft", **settings), weights=weights, mask=mask, studio=cpu
        )

    return run


def distance(picture, degrees):
    return compare(picture, making.grating(degrees)[..., :85, :], draw=False).distances[0]


def test_the_texture_arrives_and_survives_into_the_strokes(imagined):
    for degrees in (0, 90):
        picture = imagined(making.grating(degrees))
        assert distance(picture, degrees) < distance(SUBJECT, degrees) - 0.2
        assert making.correlation(picture, SUBJECT) > 0.6
        for artist in (load_artist("oil"), Artist(MEDIA["oil"])):
            angles = (
                paint(picture, artist, PaintSettings(strokes=800, effort="instant")).layers[0].strokes[:, Stroke.ANGLE]
            )
            assert (angles - degrees * torch.pi / 180).sin().abs().mean() > 0.8


def test_a_draft_needs_no_download_and_vgg_mends_what_its_copy_leaves(imagined, cpu, monkeypatch):
    vgg, gravel = load_vgg(cpu), making.resize(making.photo("gravel"), SUBJECT.shape[2:])

    def style_distance(picture):
        pairs = zip(*(features(vgg, each, 128).grams for each in (picture, gravel)), strict=True)
        return sum((own - wanted).square().sum() / wanted.square().sum() for own, wanted in pairs)

    with monkeypatch.context() as patch:
        patch.setattr(cpu, "model", None)
        slim = imagined(gravel, colour="inspiration")
    monkeypatch.setitem(pyramid.REAL_STEPS, "draft", 12)
    mixed = imagined(gravel, colour="inspiration")
    assert style_distance(mixed) < style_distance(slim) < 0.5 * style_distance(SUBJECT)


def test_strength_and_weights(imagined):
    assert (
        distance(imagined(making.grating(0), strength=0.02), 0)
        > distance(imagined(making.grating(0), strength=3), 0) + 0.1
    )
    mostly_level = imagined([making.grating(0), making.grating(90, 200, 14)], weights=[1, 4])
    assert distance(mostly_level, 90) < distance(mostly_level, 0)
    with pytest.raises(AtelierError, match="weight"):
        imagined([SUBJECT], weights=[0])


def test_colour_comes_from_where_it_is_asked(imagined):
    blue = making.photo("gravel") * torch.tensor([0.2, 0.4, 1]).view(1, 3, 1, 1)
    kept, between, taken = (imagined(blue, colour=colour) for colour in ("subject", "between", "inspiration"))
    before, after = (torch.from_numpy(rgb2hsv(picture[0].permute(1, 2, 0))) for picture in (SUBJECT, kept))
    lit = (before[..., 2] > 0.1) & (after[..., 2] > 0.02) & (before[..., 0] > 1e-3)
    assert (before - after)[lit][:, :2].abs().max() < 1e-3
    blueness = [float((picture[:, 2] - picture[:, 0]).mean()) for picture in (kept, between, taken)]
    assert blueness[0] + 0.1 < blueness[1] < blueness[2] - 0.1 and blueness[2] > 0.2


def test_a_mask_and_a_large_subject(imagined):
    subject, mask = making.resize(SUBJECT, (1500, 100)), from_image(making.left_half())
    first = imagined(making.photo("gravel"), subject, mask=mask)
    assert torch.equal(first[..., 55:], subject[..., 55:].clamp(0, 1))
    assert making.difference(first[..., :45], subject[..., :45]) > 0.02


def test_a_mask_that_hides_everything_is_refused_before_the_model_loads(cpu):
    cpu.model = None
    left = from_image(making.left_half(SUBJECT.shape[2:]))
    for subject, mask in ((SUBJECT, torch.zeros(1, 1, 64, 64)), (torch.cat([SUBJECT, left], 1), 1 - left)):
        with pytest.raises(AtelierError, match="nothing to imagine"):
            imagine(subject, SUBJECT, mask=mask, studio=cpu)


def test_an_inspiration_may_be_a_pil_image(cpu, short_draft):
    short_draft((32, 2))
    settings, gravel = ImagineSettings(effort="draft"), making.sample("gravel")
    found, wanted = (imagine(SUBJECT, each, settings, studio=cpu) for each in (gravel, [from_image(gravel)]))
    assert torch.equal(found, wanted)


def test_strips_give_the_same_loss_and_gradient(cpu):
    subject = making.photo("astronaut", 200)
    picture = subject.roll(3, 2).requires_grad_()
    whole, strips = (
        StyleLoss(load_vgg(cpu), subject, [(making.photo("grass"), 1)], 5, rows)(picture) for rows in (200, 48)
    )
    assert strips.item() == pytest.approx(whole.item(), rel=0.01)
    assert (
        torch.cosine_similarity(*(torch.autograd.grad(loss, picture)[0].flatten() for loss in (whole, strips)), 0)
        > 0.995
    )
