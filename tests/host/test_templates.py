"""Each template, opened and queued in a real browser."""

import json

import filming
import making
import pytest
import torch
from comfy_server import ROOT, Failed

from comfyui_atelier import core
from comfyui_atelier.core.files.images import read_image
from comfyui_atelier.core.imaging.pictures import resize
from comfyui_atelier.core.objectives.clip import DEFAULT_MODEL, load_clip
from comfyui_atelier.core.objectives.style import features, load_vgg
from comfyui_atelier.core.video.reading import read_footage

TEMPLATES = sorted(path.stem for path in (ROOT / "workflows").glob("*.json"))
RELEASED = ROOT / "tests" / "released" / "0.1.0" / "workflows"
TINY = {
    "AtelierBrushArtist": {"effort": "instant", "strokes": 50, "size": 64},
    "AtelierStyleTransferImagination": {"effort": "draft", "size": 32},
    "AtelierCollageOptimizer": {"steps": 1, "views": 1, "count": 8, "size": 64},
}
SUBJECTS = {
    "Paint a photograph": "coffee",
    "Paint from an inspiration": "rocket",
    "Four inspirations": "coffee",
    "Choose a style": "astronaut",
    "Invent a style": "cat",
    "Decode a painting": "astronaut",
    "Mixed media": "coffee",
    "Portrait in oil": "astronaut",
    "Watercolour card": "cat",
    "Direct the brush": "coffee",
}
# These have tests of their own, below.
COLLAGES = (
    "Collage from a doodle",
    "Collage of a word",
    "Portrait from your cut-outs",
    "Collage from a diffusion model",
    "Collage as in the paper",
)
FEWER_STEPS = {
    "AtelierBrushArtist": {"effort": "instant"},
    "AtelierStyleSheet": {"effort": "instant", "size": 128},
    "AtelierTrainArtist": {"steps": 2, "batch": 1, "crop": 32, "discriminator": 1},  # which skips polishing
    "AtelierStyleTransferImagination": {"effort": "draft", "size": 256},
    "AtelierCollageOptimizer": {"steps": 2, "views": 2},
}


def middle(picture):
    height, width = picture.shape[2:]
    return picture[..., height // 4 : -height // 4, width // 4 : -width // 4]


def texture_distance(first, second, studio):
    """Between the Gram matrices of VGG's features, in grey."""
    vgg, greys = load_vgg(studio), (resize(each, (96, 144)).mean(1, keepdim=True) for each in (first, second))
    grams = (features(vgg, grey.expand(1, 3, -1, -1), grey.shape[2]).grams for grey in greys)
    return sum(float((own - wanted).square().sum() / wanted.square().sum()) for own, wanted in zip(*grams, strict=True))


def test_the_host_lists_every_template_with_a_thumbnail(server):
    assert sorted(server.get("/workflow_templates")["my pack.v2"]) == TEMPLATES
    assert all(read_image(ROOT / "workflows" / f"{name}.jpg").width >= 256 for name in TEMPLATES)


@pytest.mark.parametrize("template", sorted(set(TEMPLATES) - {*COLLAGES, "Paint a video"}))
def test_a_template_saves_a_picture_of_its_subject(template, tab, server, cpu):
    tab.open(template)
    for kind, values in FEWER_STEPS.items():
        for node in tab.nodes(kind):
            tab.set(node, **values)
    outputs = tab.run()
    pictures = [server.pictures(outputs[str(node)])[0] for node in tab.nodes("SaveImage")]
    assert pictures and all(max(picture.shape) >= 512 for picture in pictures)
    if template in SUBJECTS:
        seen = middle if template == "Watercolour card" else lambda picture: picture  # its edges are bare paper
        subject = seen(making.photo(SUBJECTS[template]))
        assert all(making.correlation(seen(picture), subject) > 0.6 for picture in pictures)
    else:
        clip = load_clip(DEFAULT_MODEL, cpu)
        prompts = clip.read(["a rooster", "a collage of torn paper", "a parrot", "a cat"])
        assert (prompts @ clip.see(resize(pictures[0], (224, 224)))[0]).argmax() == 0
    for node in tab.nodes("AtelierStyleTransferImagination"):
        sources = tab.on_node(node, "[0, 1].map((slot) => node.getInputNode(slot).widgets[0].value)")
        shown = tab.on_node(node, "node.getOutputNodes(0).find(({ type }) => type === 'PreviewImage').id")
        (imagined,) = server.pictures(outputs[str(shown)])
        subject, inspiration = (making.photo(name, 256) for name in sources)
        assert texture_distance(imagined, inspiration, cpu) < 0.92 * texture_distance(subject, inspiration, cpu)
    for node in tab.nodes("AtelierStyleSheet"):
        (sheet,) = server.pictures(outputs[str(tab.on_node(node, "node.getOutputNodes(0)[0].id"))])
        assert 0.55 < len(core.MEDIA) * 128**2 / sheet[0, 0].numel() < 1 and sheet.std() > 0.2
    for node in tab.nodes("AtelierDirdist"):
        (number,) = outputs[str(node)]["text"]
        assert 0 < float(number) < 0.9
        tab.page.locator(".atelier-result", has_text=number).wait_for(state="attached")
    for node in tab.nodes("AtelierSaveArtwork"):
        saved = core.load_artwork(server.output / outputs[str(node)]["text"][0])
        assert len(saved.layers) == 3 and making.difference(core.render_artwork(saved), pictures[0]) < 0.005


def test_a_run_shows_progress_and_a_picture_can_be_cancelled_and_the_next_completes(tab, server):
    tab.open("Collage from a prompt")
    (optimiser,), (save,) = tab.nodes("AtelierCollageOptimizer"), tab.nodes("SaveImage")
    tab.set(optimiser, steps=5000, views=1, seed=1)
    for event in ("progress", "b_preview", "execution_interrupted"):
        tab.record(event)
    prompt = tab.queue()
    tab.wait_for("b_preview", "detail.size > 2000")
    tab.wait_for("progress", "detail.value > 0")
    tab.page.evaluate("app.api.interrupt(null)")
    with pytest.raises(Failed, match="interrupted"):
        server.outputs(prompt)
    tab.set(optimiser, steps=2)
    assert server.pictures(tab.run()[str(save)])[0].std() > 0.05


@pytest.mark.parametrize("template", sorted(path.stem for path in RELEASED.glob("*.json")))
def test_a_workflow_saved_by_the_first_release_keeps_its_values_and_runs(template, tab, server):
    saved = json.loads((RELEASED / f"{template}.json").read_text())
    tab.load(saved)
    prompt = tab.page.evaluate("app.graphToPrompt()")["output"]
    for node in saved["nodes"]:
        if node["type"].startswith("Atelier") and node["type"] != "AtelierCollageEditor":
            names = [slot["name"] for slot in node["inputs"] if slot.get("widget")]
            values = [value for value in node["widgets_values"] if value != "fixed"]  # the seed's own control
            assert [prompt[str(node["id"])]["inputs"][name] for name in names] == values, node["type"]
    for kind, values in TINY.items():
        for node in tab.nodes(kind):
            tab.set(node, **values)
    outputs = tab.run()
    pictures = [server.pictures(outputs[str(node)])[0] for node in tab.nodes("SaveImage")]
    assert pictures and all(picture.std() > 0.01 for picture in pictures)


def test_the_video_template_keeps_rate_and_sound_shows_its_frames_and_can_be_stopped(tab, server):
    def saved(outputs):
        (file,) = outputs[str(save)]["images"]
        return server.output / file["subfolder"] / file["filename"]

    clip = filming.pan(3, size=(63, 95))
    filming.film(server.input / "video.mp4", clip, sound="aac", pixels="yuv444p")
    tab.open("Paint a video")
    (artist,), (save,) = tab.nodes("AtelierVideoArtist"), tab.nodes("SaveVideo")
    tab.set(artist, size=0, strokes=200)
    video = saved(tab.run())
    assert filming.times(video) == [0, 0.1, 0.2] and filming.sound_of(video) == pytest.approx((0.3, 440), rel=0.15)
    assert making.correlation(list(read_footage(video, 1))[-1], clip[-1:]) > 0.9

    filming.film(server.input / "video.mp4", torch.cat([clip, clip.flip(0)] * 100), pixels="yuv444p")
    tab.record("b_preview"), tab.record("progress_text")
    prompt = tab.queue()
    tab.wait_for("b_preview"), tab.wait_for("progress_text", "detail.text === 'frame 2 of 600'")
    tab.press_button(artist, "Stop and keep")
    assert 2 <= len(filming.times(saved(server.outputs(prompt)))) < 600


def collage_from(template, tab, server, **values):
    tab.open(template)
    (optimiser,), (save,) = tab.nodes("AtelierCollageOptimizer"), tab.nodes("SaveImage")
    tab.set(optimiser, **{"steps": 3, "views": 1, "size": 224} | values)
    return server.pictures(tab.run()[str(save)])[0]


def test_the_templates_of_a_doodle_a_word_a_portrait_and_the_paper(tab, server):
    fish = collage_from("Collage from a doodle", tab, server, ground="white")
    assert fish[..., 95:135, 80:130].amin(1).mean() < 0.7 and fish[..., :25, :].min() > 0.95
    word = collage_from("Collage of a word", tab, server)[0, 3] > 0.5
    assert 0.15 < word.float().mean() < 0.6 and not word[:, [0, -1]].any() and not word[-1].any()
    portrait = collage_from("Portrait from your cut-outs", tab, server)
    assert making.correlation(portrait, making.photo("astronaut", 512)[..., 10:290, 90:370]) > 0.85
    paper = collage_from("Collage as in the paper", tab, server, evolve_every=1)
    assert paper.std() > 0.1 and (paper.amax(1) > 0.1).float().mean() > 0.6  # over most of its black ground


def test_the_diffusion_template_is_valid_and_runs_with_a_picture_in_the_samplers_place(tab, server):
    (server.base / "models" / "checkpoints").mkdir(parents=True, exist_ok=True)
    (server.base / "models" / "checkpoints" / "empty.safetensors").touch()
    tab.open("Collage from a diffusion model")
    prompt = tab.page.evaluate("async () => (await app.graphToPrompt()).output")
    ids = {node["class_type"]: name for name, node in prompt.items()}
    graph = {name: (node["class_type"], node["inputs"]) for name, node in prompt.items()}
    graph[ids["CheckpointLoaderSimple"]][1]["ckpt_name"] = "empty.safetensors"
    accepted = server.queue(**graph)  # which raises unless every node is valid
    with pytest.raises(Failed, match="header too small"):
        server.outputs(accepted)
    graph[ids["VAEDecode"]] = ("AtelierSamplePhotograph", {"name": "coffee"})
    graph[ids["AtelierCollageOptimizer"]][1].update(steps=1, views=1, count=80, size=128)
    (collage,) = server.pictures(server.run(**graph)[ids["SaveImage"]])
    assert making.correlation(collage, making.photo("coffee")) > 0.7
