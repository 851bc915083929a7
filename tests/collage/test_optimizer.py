import itertools
from dataclasses import replace

import making
import pytest
import torch

from comfyui_atelier.core import (
    AtelierError,
    CollageSettings,
    Library,
    compare,
    grid_regions,
    make_collage,
    mask_region,
    render_artwork,
)
from comfyui_atelier.core.artwork import Blend, Patch
from comfyui_atelier.core.collage import evolution
from comfyui_atelier.core.collage.choice import critics_choice
from comfyui_atelier.core.collage.ending import until_level
from comfyui_atelier.core.collage.generator import CollageGenerator
from comfyui_atelier.core.collage.guides.guide import Guide
from comfyui_atelier.core.collage.guides.layers import FIGURE, Layer
from comfyui_atelier.core.collage.guides.pictures import from_picture
from comfyui_atelier.core.collage.guides.staging import staged
from comfyui_atelier.core.collage.packing import Packing
from comfyui_atelier.core.collage.regions import critic_prompts
from comfyui_atelier.core.collage.sampler import Sampler
from comfyui_atelier.core.collage.task import Task
from comfyui_atelier.core.collage.thumbnails import thumbnails
from comfyui_atelier.core.imaging.pictures import from_image
from comfyui_atelier.core.objectives.clip import DEFAULT_MODEL, load_clip
from comfyui_atelier.core.objectives.critic import Augmentation, Critic, Prompt
from comfyui_atelier.core.objectives.pixels import psnr
from comfyui_atelier.core.render.blends import Paste

TARGET = making.photo("coffee")


@pytest.fixture
def collage(cpu):
    def make(library=None, regions=(), target=None, background=None, resume=None, **settings):
        layout = "auto" if target is None else "scene"  # which saves seeking a subject
        settings = CollageSettings(**{"count": 40, "steps": 12, "size": 128, "layout": layout} | settings)
        return make_collage(
            library or making.library(),
            settings,
            regions=regions,
            target=target,
            background=background,
            resume=resume,
            studio=cpu,
        )

    return make


@pytest.mark.parametrize("blend", Blend.__args__)
def test_every_blend_approaches_a_target_without_clip(blend, collage, cpu):
    cpu.model = None
    artwork, scores = collage(target=TARGET, blend=blend, recolour=0.7, steps=25)
    assert scores[-1] > scores[0] + 0.5 and making.correlation(render_artwork(artwork), TARGET) > 0.75


def test_the_final_picture_is_what_was_optimised(collage):
    target = making.photo("coffee", 600)
    artwork, scores = collage(target=target, size=1024, shadow=1, layout="scene")
    (layer,) = staged(from_picture(target, (512, 768)), [], thumbnails(making.cutouts()).mean)
    wanted = making.resize(layer.guide.colour, (235, 353))
    assert psnr(making.resize(render_artwork(artwork), (235, 353)), wanted) == pytest.approx(scores[-1], abs=0.5)


def test_a_prompt_steers_the_papers_random_start(collage, cpu):
    """Both runs start from the same patches, so only the critic can tell them apart."""
    clip, prompts = load_clip(DEFAULT_MODEL, cpu), ["red roses", "the blue sea"]
    settings = {"start": "random", "recolour": 1, "steps": 20, "views": 2, "size": 224}
    made = [collage(Library.built_in(), prompt=prompt, **settings) for prompt in prompts]
    cosines = clip.see(torch.cat([render_artwork(each.artwork) for each in made])) @ clip.read(prompts).T
    assert (cosines.diagonal() > cosines.flip(0).diagonal() + 0.015).all()
    assert made[0].plot().shape == (1, 3, 320, 512) and len(made[0].scores) == 20


def test_the_critic_sketches_each_region_where_it_lies(collage):
    regions = grid_regions("red tomatoes | | green grass")
    picture = render_artwork(collage(Library.built_in(), regions, steps=6, views=2, aspect=2, start="sketch").artwork)
    redness = (picture[0, 0] - picture[0, 1]).mean(0)
    assert redness[:48].mean() > redness[-48:].mean() + 0.1


@pytest.mark.parametrize("ground", ["white", "black"])
def test_a_lone_subject_stands_clear_of_its_ground(ground, collage):
    artwork = collage(
        Library.built_in(), prompt="a pear", count=60, steps=3, views=2, ground=ground, start="sketch"
    ).artwork
    cover = render_artwork(artwork, background=False)[0, 3]
    apart = (render_artwork(artwork)[0].mean(0) - float(ground == "white")).abs()
    assert cover[48:80, 48:80].mean() > 0.7 and cover[:10, :10].mean() < 0.2 and apart[cover > 0.9].mean() > 0.2


def test_clip_knows_a_picture_at_a_glance(cpu):
    clip, names = load_clip(DEFAULT_MODEL, cpu), ["cat", "coffee", "rocket"]
    small = torch.cat([making.resize(making.photo(name, 400), (clip.glance,) * 2) for name in names])
    assert clip.glance == 160 and (clip.see(small) @ clip.read(names).T).argmax(1).tolist() == [0, 1, 2]


def test_the_same_seed_gives_exactly_the_same_collage(collage, two_threads):
    first, again, other = (collage(prompt="a", steps=2, views=1, seed=seed).artwork for seed in (1, 1, 2))
    assert torch.equal(render_artwork(first), render_artwork(again))
    assert not torch.equal(render_artwork(first), render_artwork(other))


@pytest.mark.parametrize("prompt", ["一只猫", "a cat\r\nat night", "\ufeff🐈"])
def test_prompts_as_people_type_them(prompt, collage):
    assert 0 < collage(prompt=prompt, steps=1, views=1).scores[0] < 0.5


def critic(cpu, asked, negative="", mean="arithmetic", at_once=9):
    augmentation = Augmentation(224, (0.55, 1.2), 0.07)
    return Critic(
        load_clip(DEFAULT_MODEL, cpu), asked, negative, mean, augmentation, (224, 448), at_once, cpu.generator(0)
    )


@pytest.fixture(scope="module")
def cat_and_coffee():
    return torch.cat([making.resize(making.photo(name, 400), (224, 224)) for name in ("cat", "coffee")], 3)


def test_regions_and_masks_are_judged_where_they_lie(cpu, cat_and_coffee):
    left = from_image(making.left_half())
    for right_way, wrong_way in (
        ([Prompt("a cat", (0, 0, 0.5, 1))], [Prompt("a cat", (0.5, 0, 1, 1))]),
        ([mask_region("coffee", 1 - left).prompt], [mask_region("coffee", left).prompt]),
    ):
        assert critic(cpu, right_way)(cat_and_coffee) < critic(cpu, wrong_way)(cat_and_coffee) - 0.03


def test_a_negative_prompt_counts_against_what_it_names(cpu, cat_and_coffee):
    asked = [Prompt("an animal", (0, 0, 0.5, 1))]
    assert critic(cpu, asked, "a cat")(cat_and_coffee) > critic(cpu, asked, "a rocket")(cat_and_coffee) + 0.01


@pytest.mark.parametrize("mean", ["arithmetic", "harmonic"])
def test_views_one_after_another_give_what_they_give_together(mean, cpu, cat_and_coffee):
    picture, asked = (
        cat_and_coffee.clone().requires_grad_(),
        critic_prompts("breakfast", grid_regions("a cat | coffee"), 1),
    )
    together, serial = (critic(cpu, asked, mean=mean, at_once=count)(picture) for count in (3, 1))
    assert serial.item() == pytest.approx(together.item(), abs=2e-3)
    assert (
        torch.cosine_similarity(*(torch.autograd.grad(loss, picture)[0].flatten() for loss in (together, serial)), 0)
        > 0.98
    )
    assert critic(cpu, asked, mean="harmonic")(cat_and_coffee) < critic(cpu, asked)(cat_and_coffee)


def test_the_papers_composition():
    asked = critic_prompts("all", grid_regions("a|b|c\r\n\r\nd | e｜f\r\ng"), 4)
    assert [prompt.text for prompt in asked] == [*"abcdefggg", "all"]
    assert (asked[0].box, asked[4].box, asked[8].box) == ((0, 0, 0.5, 0.5), (0.25, 0.25, 0.75, 0.75), (0.5, 0.5, 1, 1))
    assert sum(prompt.weight for prompt in asked[:9]) == pytest.approx(asked[9].weight)
    with pytest.raises(AtelierError, match="Row 2"):
        grid_regions("a|b|c\nd|e")


def test_limits_keep_cutouts_recognisable(collage):
    patches = collage(target=TARGET, recolour=0, distortion=0).artwork.layers[0].patches
    assert (patches[:, Patch.SQUEEZE : Patch.ORDER] == torch.tensor([0, 0, 1, 1, 1, 0, 1])).all()
    patches = collage(target=TARGET, colour_space="hsv", recolour=0.7).artwork.layers[0].patches
    assert patches[:, Patch.TINT].std(1).max() < 1e-5 and patches[:, Patch.HUE].abs().max() > 0.1


def test_natural_sizes(collage):
    (layer,) = collage(
        Library((making.square("red", 20), making.square("white", 60))), target=TARGET, natural_sizes=True
    ).artwork.layers
    small, large = (layer.patches[layer.sources == source, Patch.SIZE].unique().item() for source in (0, 1))
    assert large == pytest.approx(3 * small)


def test_patches_are_chosen_by_fit(collage):
    target = torch.cat([left := from_image(making.left_half()), 0 * left, 1 - left], 1)
    (layer,) = collage(
        Library((making.square("red"), making.square("blue"))), target=target, recolour=0, steps=0
    ).artwork.layers
    assert ((layer.patches[:, Patch.X] > 0.5) == layer.sources).float().mean() > 0.9


@pytest.mark.parametrize("method", ["microbial", "best"])
def test_pinned_patches_stay_exactly_through_evolution(method, collage):
    layer = replace(making.patch_layer(), pinned=torch.arange(12) < 6)
    layer.patches[0, Patch.X] = -3
    settings = {"population": 3, "evolution": method, "evolve_every": 2, "count": 15, "recolour": 0.1, "steps": 45}
    (after,) = collage(
        Library((making.square("red"),)), resume=making.artwork(layer), target=TARGET, **settings
    ).artwork.layers
    assert torch.equal(after.patches[:6], layer.patches[:6]) and torch.equal(after.sources[:6], layer.sources[:6])
    assert after.pinned.tolist() == [True] * 6 + [False] * 9 and (after.patches[6:12] != layer.patches[6:]).any(1).all()
    assert len(after.cutouts) == 4


def sampler_of(cpu, cutouts, **settings):
    task = Task(CollageSettings(**settings), cutouts, Paste("paper"), making.artwork(), (9, 9), count=10)
    return Sampler(task, cpu.generator(0))


def test_the_microbial_loser_becomes_a_mutated_winner(cpu):
    sampler = sampler_of(cpu, making.cutouts(), repeats=9)
    losses = torch.tensor([0.3, 0.1, 0.4, 0.2])
    assert evolution.parents(losses, "best", sampler).tolist() == [1] * 4
    for _ in range(10):
        parents = evolution.parents(losses, "microbial", sampler)
        copies = parents != torch.arange(4)
        assert copies.sum() == 1 and losses[parents[copies]] < losses[copies]
    patches, sources = making.patches(4, 10), torch.zeros(4, 10, dtype=torch.int64)
    least = patches / 2
    least[:, 7] = patches[:, 7]  # this one has shrunk as far as it may
    evolution.mutate(patches, sources, torch.full_like(patches, 0.01), least, copies, sampler)
    assert torch.equal((sources != 0).sum(1), copies.long()) and sources[copies, 7] != 0
    assert (patches - making.patches(4, 10)).abs().max() < 0.005
    assert torch.equal((patches != making.patches(4, 10)).all(2).all(1), copies)


def test_evolution_finds_the_cutouts_that_gradients_cannot(collage):
    library, red = Library((making.square("red"), making.square("blue"))), torch.eye(3)[0].view(1, 3, 1, 1)
    settings = {"start": "random", "recolour": 0, "count": 6, "steps": 50, "ground": "white", "aspect": 1}
    alone, evolved = (
        collage(library, target=red, population=size, evolution="best", evolve_every=5, **settings) for size in (1, 3)
    )
    assert evolved.artwork.layers[0].sources.sum() < alone.artwork.layers[0].sources.sum()


def test_the_critic_chooses_between_cutouts_that_fit_alike(cpu):
    library = Library((making.square("#e02020"), making.square("#2020e0")))
    settings = CollageSettings(count=30, steps=1, size=64)
    task = Task(settings, library.cutouts, Paste("paper"), making.artwork(), (168, 224), count=30)
    generator = CollageGenerator(
        replace(task, layers=(Layer(Guide.of(torch.zeros(1, 3, 168, 224)), FIGURE),)), cpu.generator(0), cpu
    )
    patches, sources = making.patches(1, 30)[0], torch.arange(30) % 2
    patches[:, Patch.RED : Patch.ORDER] = torch.tensor([1, 1, 1, 0, 1])
    packing, clip = Packing(patches, sources, patches, 1 - sources), load_clip(DEFAULT_MODEL, cpu)
    views = Augmentation(clip.glance, (0.8, 1), 0.1)
    red, blue = (
        critics_choice(
            generator, Critic(clip, [Prompt(text)], "", "arithmetic", views, (168, 224), 9, cpu.generator(0)), packing
        )[1]
        for text in ("plain bright red", "plain bright blue")
    )
    assert red.sum() < blue.sum() and 0 < (red != sources).sum() <= 6


@pytest.mark.parametrize(("score", "taken"), [(lambda step: step, 200), (lambda step: min(step, 50), 117)])
def test_a_run_ends_once_it_has_stopped_improving(score, taken):
    done, fractions = 0, [0.0]
    progress = until_level(200, lambda: score(done))
    while fractions[-1] < 1:
        done += 1
        fractions.append(progress(done))
    assert done == taken and max(b - a for a, b in itertools.pairwise(fractions)) < 0.04


def test_a_search_starts_better(collage):
    settings = {"count": 4, "steps": 1, "start": "random", "blend": "masked"}  # gaps don't count, as in the score
    first, best = (collage(target=TARGET, search=tries, **settings) for tries in (1, 20))
    assert best.scores[0] > first.scores[0]


def test_dirdist_turns_patches_along_the_target(collage):
    target = making.photo("coffee", 392)

    def distance(weight):
        artwork = collage(target=target, dirdist=weight, steps=25, size=392).artwork
        return compare(target, render_artwork(artwork)).distances[0]

    assert distance(1) < distance(0) - 0.02


def test_grounds_shapes_and_pasting_over_a_painting(collage):
    assert collage(target=TARGET, ground="navy", steps=3).artwork.background == pytest.approx((0, 0, 128 / 255))
    assert collage(target=TARGET, aspect=0.25, steps=1).artwork.size == (128, 32)
    on_photo = collage(target=TARGET, background=making.photo(), count=1, patch_size=0.1, steps=1).artwork
    assert making.difference(render_artwork(on_photo), making.photo()) < 0.02
    painting = making.artwork(making.stroke_layer())
    assert collage(target=TARGET, resume=painting, steps=1).artwork.layers[0] is painting.layers[0]


@pytest.mark.parametrize("look", [{"blend": "transparency", "invert": True}, {"shadow": 0.9}])
def test_a_resumed_collage_keeps_its_look_unless_told(look, cpu):
    def resumed(**settings):
        earlier = making.artwork(making.patch_layer(**look))
        made = make_collage(None, CollageSettings(steps=0, **settings), target=TARGET, resume=earlier, studio=cpu)
        return {"size": made.artwork.size} | {name: getattr(made.artwork.layers[0], name) for name in look}

    assert resumed() == {"size": (150, 200)} | look
    told = {"blend": "paper", "invert": False, "shadow": 0.0}
    assert resumed(size=100, **told) == {"size": (75, 100)} | {name: told[name] for name in look}


def test_a_ground_replaces_the_photograph_under_a_masked_painting(collage):
    painting = making.artwork(making.stroke_layer(mask=making.left_half()), backdrop=making.sample("cat"))
    made = collage(target=TARGET, resume=painting, ground="red", count=1, patch_size=0.1, steps=0).artwork
    assert render_artwork(made)[0, :, :, 80:].flatten(1).median(1).values.tolist() == [1, 0, 0]


def test_a_collage_with_every_patch_deleted_keeps_its_library(cpu):
    emptied = making.patch_layer(0)
    settings = CollageSettings(steps=0, count=5)
    (layer,) = make_collage(None, settings, target=TARGET, resume=making.artwork(emptied), studio=cpu).artwork.layers
    assert layer.cutouts == emptied.cutouts and len(layer) == 5


def test_a_speck_at_its_natural_size_can_still_be_seen(cpu):
    least, most = sampler_of(
        cpu, (making.square("red", 1), making.square("white", 2000)), natural_sizes=True
    ).size_range()
    assert most < 30 * least


def test_a_thin_mark_on_a_large_mask_is_part_of_its_region():
    mask = torch.zeros(1, 1, 200, 16000)
    mask[..., :800], mask[..., 15000] = 1, 1
    prompt = mask_region("a", mask).prompt
    assert prompt.box[2] > 0.93 and prompt.mask[..., 128:].max() == 1
