"""Where a collage's shape comes from."""

import collage_measures as measured
import making
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from comfyui_atelier.core import CollageSettings, Studio, grid_regions, make_collage, render_artwork
from comfyui_atelier.core.collage.guides import figures, pictures, scenes
from comfyui_atelier.core.collage.guides.drawings import ARCHIVE, index
from comfyui_atelier.core.collage.guides.layers import BACKDROP, PROPS, Layer, flattened
from comfyui_atelier.core.collage.guides.places import PLACES, SKIES
from comfyui_atelier.core.collage.guides.reading import Reading, read
from comfyui_atelier.core.imaging.doodle import doodle
from comfyui_atelier.core.imaging.faces import Face
from comfyui_atelier.core.imaging.heads import Head
from comfyui_atelier.core.imaging.pictures import from_image, resize
from comfyui_atelier.core.objectives.clip import load_clip
from comfyui_atelier.core.objectives.names import DEFAULT_MODEL


def clip():
    return load_clip(DEFAULT_MODEL, Studio("cpu"))


def whole(guides):
    return flattened([*map(Layer, guides, (BACKDROP, PROPS))])


def made(prompt, steps=2, guide=None, regions=(), **others):
    chosen = CollageSettings(prompt=prompt, steps=steps, views=1, size=224, **others)
    return make_collage(None, chosen, guide=guide, regions=regions).artwork


@pytest.mark.parametrize(
    ("prompt", "subject", "is_scene"),
    [
        ("a cockerel", "rooster", False),
        ("A blue rooster at dawn.", "rooster", True),
        ("a garden snail", "snail", False),
        ("a bird of paradise", "strelitzia", False),
        ("a prickly pear cactus", "prickly pear", False),
        ("a bowl of lemons", "lemon", False),
        ("a girl in a red coat jumping", "leaping girl", False),
        ("my grandmother's kitchen", None, True),
        ("a quokka", "wombat", False),
        ("a portrait of a fox's head", "fox face", False),
        ("two wolves howling", "howling wolf", False),
        ("a sleeping cat", "sleeping cat", False),
        ("a cat sleeps", "sleeping cat", False),
        ("photosynthesis", None, False),
        ("underwater coral", "coral", True),
        ("sailboats on a lake", "sailboat", True),
        ("a city at night", None, True),
        ("a swamp", None, True),
        ("a mangle", None, False),
    ],
)
def test_a_prompt_is_read_by_meaning(prompt, subject, is_scene):
    reading, files = read(prompt, clip), index().files
    assert (reading.subject and files[reading.subject.word], reading.is_scene) == (files.get(subject), is_scene)


@given(st.lists(st.sampled_from(["a", "of", "cats", "red", "face", "sea", "night", "photo", ",", "king"]), max_size=6))
def test_any_words_can_be_read(words):
    subject = read(" ".join(words), clip).subject
    assert subject is None or index().files[subject.word]


def test_the_index_is_small_and_has_all_the_scenery():
    assert ARCHIVE.stat().st_size < 3e6
    for number, place in enumerate(set(PLACES.values())):
        reading = Reading(None, [], place, list(SKIES.values())[number % len(SKIES)], True)
        assert whole(scenes.scene(reading, (40, 60), np.random.default_rng(0))).colour.std() > 0.1


@pytest.mark.parametrize("qualities", ["blue and white", "small, fluffy and grey", "orange and white", "black-and-tan"])
def test_a_list_of_qualities_names_no_second_thing(qualities):
    reading = read(f"a {qualities} cat", None)
    assert (reading.subject.word, reading.others) == ("cat", [])
    assert [each.word for each in read("an orange and lemons", None).others] == ["lemon"]


@pytest.mark.parametrize("prompt", ["a cat without a hat", "a cat made of flowers", "my aunt's cat, with green eyes"])
def test_what_is_named_but_not_in_the_picture_is_left_out(prompt):
    reading = read(prompt, None)
    assert (reading.subject.word, reading.others) == ("cat", [])


def test_the_sky_around_an_animals_head_is_not_taken_for_part_of_it(cpu):
    picture, eyes = making.photo("astronaut", 224), torch.zeros(1, 1, 224, 224)
    blob = Face(0.45, 0.22, 0.24, 0).ellipse((0, 0, 1, 1), (224, 224))  # her head, and much backdrop
    found, plain = (pictures.subject_of(picture, heads, cpu).alpha for heads in ([Head(blob, eyes, None)], []))
    assert (found * blob).sum() < 1.1 * (plain * blob).sum()


def painted_with(guide, paint):
    """The rows and columns of a guide that are near a colour."""
    near = (guide.colour[0] - torch.tensor(paint)[:, None, None]).norm(dim=0) < 0.3
    return (near & (guide.alpha[0, 0] > 0.5)).nonzero().float().T


@pytest.mark.parametrize(("link", "above"), [("on", True), ("over", True), ("under", False)])
def test_a_companion_goes_where_the_prompt_puts_it(link, above):
    guide = figures.figure(read(f"a black cat asleep {link} a green willow", None), (96, 96), np.random.default_rng(0))
    cat, tree = (painted_with(guide, paint)[0].mean() for paint in ((0.15, 0.15, 0.17), (0.3, 0.7, 0.25)))
    assert bool(cat < tree) == above


def test_a_thing_that_is_played_lies_across_the_body():
    guide = figures.figure(read("a blue bear playing a red guitar", None), (96, 96), np.random.default_rng(0))
    (bear_rows, bear), (guitar_rows, guitar) = (
        painted_with(guide, each) for each in ((0.2, 0.5, 0.8), (0.85, 0.2, 0.2))
    )
    assert bear.min() < guitar.median() < bear.max() and bear_rows.median() < guitar_rows.median()


@pytest.mark.parametrize("prompt", ["a fishing village", "boats in a town"])
def test_boats_have_water(prompt):
    backdrop, _ = scenes.scene(read(prompt, None), (48, 48), np.random.default_rng(0))
    red, _, blue = backdrop.colour[0, :, -8:].mean((1, 2))
    assert blue > red + 0.2


def test_a_scene_puts_each_thing_where_its_kind_belongs():
    reading = read("the sea, with a purple zeppelin and a green paper boat", None)
    _, props = scenes.scene(reading, (96, 96), np.random.default_rng(0))
    aloft, afloat = (painted_with(props, paint)[0].median() for paint in ((0.49, 0.31, 0.69), (0.31, 0.62, 0.27)))
    assert aloft < 30 and afloat > 60


@given(
    st.lists(st.sampled_from([*sorted(index().files)[::9], "on", "in", "under", "with", "holding", ","]), max_size=7)
)
@settings(max_examples=25)
def test_whatever_is_read_can_be_staged(words):
    reading, rng = read(" ".join(words), None), np.random.default_rng(0)
    guide = figures.figure(reading, (24, 32), rng) if reading.subject else whole(scenes.scene(reading, (24, 32), rng))
    assert all(part.isfinite().all() for part in guide) and guide.alpha.max() > 0.1


def test_a_relatives_drawing_takes_the_subjects_colour():
    """The index has a capybara, which is brown, and no chinchilla."""
    picture = render_artwork(made("a chinchilla", 0, count=30), background=False)[0]
    red, _, blue = picture[:3, picture[3] > 0.9].mean(1)
    assert read("a chinchilla", clip).subject.stands_in and abs(red - blue) < 0.1


def test_the_seed_varies_the_drawing_and_a_colour_repaints_it():
    plain = [figures.figure(read("a horse", clip), (64, 64), np.random.default_rng(seed)) for seed in range(4)]
    assert all(making.difference(plain[0].alpha, other.alpha) > 0.01 for other in plain[1:])
    blue = figures.figure(read("a blue horse", clip), (64, 64), np.random.default_rng(0))
    blueness = [((each.colour[:, 2] - each.colour[:, 0]) * each.alpha).mean() for each in (plain[0], blue)]
    assert blueness[0] < -0.05 < 0.05 < blueness[1]


def test_a_sketch_of_no_steps_still_gives_a_collage():
    assert len(made("a pear", 0, count=5, start="sketch").layers[0]) == 5


def test_a_figure_is_known_by_its_outline_alone():
    names = ["a rooster", "a horse", "a guitar", "a fish", "a teapot", "a blob"]
    outline = 1 - resize(measured.silhouette(made("a cockerel")), (224, 224)).expand(1, 3, -1, -1)
    assert (clip().see(outline) @ clip().read([f"a silhouette of {name}" for name in names]).T).argmax() == 0


def test_a_scene_fills_the_canvas_unless_the_layout_says_otherwise():
    scene, figure = (made("underwater coral", 0, count=120, layout=layout) for layout in ("auto", "figure"))
    assert measured.silhouette(scene).mean() > 0.95 and measured.silhouette(figure).mean() < 0.6


def test_each_region_shows_its_subject():
    regions = grid_regions("the sun | sky | a red balloon\ntrees\na meadow | a lake | a meadow")
    cells = resize(render_artwork(made("", 0, regions=regions, count=250)), (15, 15))[0]
    sun, sky, balloon, lake, meadow = (cells[:, y, x] for y, x in ((2, 2), (2, 7), (2, 12), (12, 7), (12, 1)))
    assert [int(each.argmax()) for each in (sun, sky, balloon, lake, meadow)] == [0, 2, 0, 2, 1]
    assert sun[1] > balloon[1] + 0.2


def test_a_doodle_is_filled_and_its_eye_survives_the_critic():
    drawn = from_image(doodle())
    artwork = made("a goldfish", 6, guide=drawn, guide_strength=0.1, ground="white")
    outline, picture = measured.silhouette(artwork)[0, 0], render_artwork(artwork, 448)[0]
    assert outline[200:260, 180:260].mean() > 0.95 and outline[:60].max() == 0
    assert picture[:, 203:210, 96:103].mean() < 0.2 < 0.35 < picture[:, 200:260, 180:260].mean()


def test_a_guide_on_a_plain_ground_gives_a_figure_and_a_photograph_a_scene():
    photograph = making.photo(side=200)
    disc = (torch.hypot(torch.arange(133.0)[:, None] - 66, torch.arange(200.0) - 100) < 50).float()
    figure, scene = (made("", 5, count=60, guide=each) for each in (1 + (photograph - 1) * disc, photograph))
    assert max(measured.spill_and_gaps(figure, disc[None, None])) < 0.06 and measured.silhouette(scene).mean() > 0.95
