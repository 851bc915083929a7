"""Cut-outs stay themselves, and fill their shape."""

from dataclasses import replace

import collage_measures as measured
import making
import pytest
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw, ImageFont

from comfyui_atelier.core import AtelierError, CollageSettings, Library, LibrarySettings, make_collage, render_artwork
from comfyui_atelier.core.artwork import Cutout, Patch
from comfyui_atelier.core.collage.guides import pictures
from comfyui_atelier.core.collage.guides.heads import heads_in
from comfyui_atelier.core.collage.guides.layers import SKIN, flattened
from comfyui_atelier.core.collage.guides.staging import staged
from comfyui_atelier.core.collage.guides.surroundings import scenery_around, trimmed
from comfyui_atelier.core.collage.thumbnails import thumbnails
from comfyui_atelier.core.imaging.pictures import from_image, luma, pixel_places
from comfyui_atelier.core.runtime.errors import Unavailable


def made(library=None, steps=10, resume=None, count=0, repeats=0, **given):
    settings = CollageSettings(steps=steps, size=256, count=count, repeats=repeats)
    return make_collage(library, settings, resume=resume, **given).artwork


def test_a_portrait_reads_from_afar_and_its_cutouts_from_close_by():
    target = making.photo("astronaut", 512)[..., 10:290, 90:370]
    artwork = made(target=target, steps=20)
    (layer,), picture = artwork.layers, render_artwork(artwork, 280)
    assert measured.from_afar(picture, target) > 0.8
    assert measured.commonest_share(artwork) < 0.08 and measured.visibility(artwork) > 0.55
    assert measured.keeps_hues(layer) and not layer.patches[:, [Patch.SQUEEZE, Patch.SHEAR]].any()
    eyes, cheek = (picture[..., y - 3 : y + 3, x - 3 : x + 3].mean() for x, y in ((113, 91), (113, 116)))
    assert eyes < 0.6 * cheek


@pytest.mark.parametrize("role", ["shape", "target"])
def test_a_word_is_filled_cleanly_on_a_transparent_ground(role):
    word = Image.new("RGBA", (600, 240))
    ImageDraw.Draw(word).text((300, 120), "Bo", "navy", ImageFont.load_default(260), "mm", stroke_width=10)
    artwork = made(steps=20, **{role: from_image(word)})
    spill, gaps = measured.spill_and_gaps(artwork, from_image(word)[:, 3:])
    assert spill < 0.03 and gaps < 0.04 and render_artwork(artwork)[0, 3, :, :20].max() == 0


def test_plain_surroundings_are_left_as_paper_even_with_no_network(monkeypatch, caplog):
    def refuse(_):
        raise Unavailable("Can't download it.")

    monkeypatch.setattr(pictures, "describer", refuse)
    y, x = torch.meshgrid(torch.linspace(-1, 1, 200), torch.linspace(-1, 1, 200), indexing="ij")
    disc, sky = (torch.hypot(x, y) < 0.55).float()[None, None], torch.stack([0.4 + 0.1 * y, 0.6 + 0.1 * y, 0.9 + 0 * y])
    target = torch.lerp(sky[None], making.resize(making.photo("coffee", 300), (200, 200)), disc)
    artwork = made(target=target, count=80)
    assert max(measured.spill_and_gaps(artwork, disc)) < 0.08 and "Can't download it" in caplog.text
    assert making.correlation(render_artwork(artwork, 200)[..., :20], target[..., :20]) > 0.95


def test_a_subject_is_told_from_busy_surroundings():
    """A cup and saucer, small, on gravel that is red on the left and blue on the right."""
    places, left = pixel_places((320, 320)) - (190 + 170j), making.resize(from_image(making.left_half()), (320, 320))
    saucer = (torch.hypot(places.real / 69, places.imag / 62) < 1).float()
    cup = F.pad(making.photo("coffee", 200), (94, 26, 104, 83))
    gravel = making.photo("gravel", 320) * torch.cat([0.6 + 0.5 * left, 0.7 + 0 * left, 1.1 - 0.5 * left], 1)
    artwork = made(target=torch.lerp(gravel, cup, saucer).clamp(0, 1), count=80)
    assert max(measured.spill_and_gaps(artwork, saucer)) < 0.15
    redness = from_image(artwork.backdrop)[0, ::2].diff(dim=0)[0].neg().mean(0)
    assert redness[:100].mean() > 0.1 > -0.1 > redness[-100:].mean()


def test_an_animals_eyes_are_found_and_given_pieces_of_their_own(cpu):
    guide = pictures.from_picture(making.photo("cat", 451), (300, 451))
    *_, glints = staged(guide, heads_in(guide.colour, cpu), torch.eye(3))
    places = pixel_places((300, 451))[glints.guide.alpha > 0.5]
    away = (places[:, None] - torch.tensor([172 + 114j, 318 + 135j])).abs()
    assert glints.role.to_fill == 2 and away.amin(1).max() < 20 and away.amin(0).max() < 20


@pytest.mark.parametrize("light", [1, 0.3])
def test_a_face_of_any_tone_gets_its_features_and_keeps_its_tone(light):
    guide = pictures.from_picture(making.photo("astronaut", 512)[..., 10:290, 90:370] * light, (280, 280))
    layers = staged(guide, heads_in(guide.colour, None), thumbnails(Library.built_in().cutouts).mean)
    tone = luma(flattened(layers).colour)[0, 0]
    pupil, cheek, teeth = (tone[y, x] for x, y in ((113, 91), (110, 116), (133, 137)))
    assert pupil < 0.3 * cheek and teeth > 0.7 and (cheek > 0.55) == (light == 1)


def test_a_small_face_gets_its_features_too(cpu):
    guide = pictures.from_picture(making.photo("astronaut", 200), (200, 200))
    assert staged(guide, heads_in(guide.colour, cpu), torch.eye(3))[1].role is SKIN


def test_a_feature_is_one_cutout_of_its_own_shape():
    """Among discs of the same colour there is one strip, and each brow is made of it."""
    strip = Image.new("RGBA", (60, 60))
    ImageDraw.Draw(strip).ellipse((0, 24, 59, 35), "#403028")
    discs = [Image.new("RGBA", (60, 60)) for _ in range(4)]
    for disc, colour in zip(discs, ("#403028", "#e8b890", "white", "#b03030"), strict=True):
        ImageDraw.Draw(disc).ellipse((0, 0, 59, 59), colour)
    library = Library(tuple(Cutout(str(number), image) for number, image in enumerate([strip, *discs])))
    target, settings = making.photo("astronaut", 512)[..., 50:170, 165:285], CollageSettings(steps=0, layout="scene")
    (layer,) = make_collage(library, settings, target=target).artwork.layers
    x, y, size = (120 * layer.patches[layer.sources == 0, column] for column in (Patch.X, Patch.Y, Patch.SIZE))
    for across in (37, 84):
        assert (((x - across).abs() < 6) & ((y - 37).abs() < 5) & (size > 10)).any()


def test_a_subject_sheds_its_halo_and_a_small_one_gets_scenery():
    places = pixel_places((256, 256))
    disc, halo = (((places - (128 + 190j)).abs() < radius).float() for radius in (20, 26))
    picture = torch.lerp(torch.full((1, 3, 256, 256), 0.85), torch.tensor([0.8, 0.1, 0.1]).view(1, 3, 1, 1), disc)
    picture[..., :80, :] = 0.6 * making.photo("gravel", 256)[..., :80, :]
    assert (trimmed(halo, picture, 0 * halo) - disc).abs().sum() < 0.2 * disc.sum()
    scenery = scenery_around(disc, picture)
    assert scenery[..., :70, :].mean() > 0.8 and scenery[..., 100:, :].max() == 0
    assert scenery_around((places.imag > 150).float(), picture) is None


def test_black_is_made_of_cutouts_that_can_be_seen():
    target = 0.03 + 0.8 * from_image(making.left_half()).expand(1, 3, -1, -1)
    assert luma(render_artwork(made(target=target, shape=1 + 0 * target, count=60))[:, :3])[..., -60:].mean() > 0.15


def test_an_empty_shape_is_refused():
    with pytest.raises(AtelierError, match="nothing to fill"):
        made(shape=torch.zeros(1, 1, 20, 20))


def test_pieces_turn_along_the_forms():
    strips = Library(tuple(replace(each, image=each.image.resize((80, 16))) for each in making.cutouts()))
    (layer,) = made(strips, steps=0, count=60, target=making.grating(60, period=40)).layers
    assert (layer.patches[:, Patch.ANGLE] - torch.tensor(150.0).deg2rad()).cos().abs().median() > 0.95


@pytest.mark.parametrize("start", ["auto", "random"])
def test_repeats_hold_through_evolution(start):
    library = Library(Library.built_in().cutouts[::6])
    settings = CollageSettings(repeats=1, steps=6, population=2, evolve_every=1, start=start, size=64)
    (layer,) = make_collage(library, settings, target=making.photo()).artwork.layers
    assert len(layer) > 10 and layer.sources.bincount().max() == 1
    with pytest.raises(AtelierError, match="can't make 99 patches"):
        make_collage(library, settings.but(count=99), target=making.photo())


def test_whole_photographs_are_all_used_upright_and_as_they_are():
    photographs = [making.photo(name) for name in ("cat", "coffee", "rocket", "galaxies", "grass")]
    library = Library.from_pictures(photographs, settings=LibrarySettings(method="whole", border=0.1))
    assert library.cutouts[0].image.size == (144, 101) and min(library.cutouts[0].image.getpixel((4, 50))) > 240
    (layer,) = made(library, count=30, shape=from_image(making.left_half())).layers
    assert layer.patches[:, Patch.ANGLE].abs().max() < 0.11 and (layer.patches[:, Patch.TINT] == 1).all()
    assert layer.sources.bincount(minlength=5).min() >= 3


def test_focus_draws_with_smaller_pieces():
    focus = from_image(making.left_half())
    left, right = (
        made(steps=0, count=120, target=making.photo(), focus=mask).layers[0].patches[:, Patch.X].lt(0.5).sum()
        for mask in (focus, 1 - focus)
    )
    assert left > 1.5 * right
