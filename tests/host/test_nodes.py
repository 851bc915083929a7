"""The nodes through the HTTP API of a real server."""

import io
import json
from xml.etree import ElementTree

import av
import making
import psutil
import pytest
import torch
from comfy_server import ROOT, Failed
from PIL import Image
from reference import help_page

from comfyui_atelier import core
from comfyui_atelier.core.collage.editor.edits import take_snapshot
from comfyui_atelier.core.imaging.pictures import from_image, opaque

CAT = ("AtelierSamplePhotograph", {"name": "cat"})
QUICKLY = {"effort": "instant", "strokes": 200, "size": 128}


def painter(subject="cat", **inputs):
    return "AtelierBrushArtist", {"subject": [subject, 0], **QUICKLY, **inputs}


def loaded(server, name, image):
    image.save(server.input / name)
    return "LoadImage", {"image": name}


def half_transparent():
    """Hidden magenta on the right."""
    image = making.sample("cat").resize((120, 80)).convert("RGBA")
    image.paste((255, 0, 255, 0), (60, 0, 120, 80))
    return image


def schemas(server):
    return {name: info for name, info in server.get("/object_info").items() if name.startswith("Atelier")}


def test_every_node_has_a_help_page_that_is_up_to_date(server):
    assert sorted(schemas(server)) == sorted(page.stem for page in (ROOT / "web" / "docs").glob("*.md"))
    for name, info in schemas(server).items():
        inputs = info["input"].get("required", {}) | info["input"].get("optional", {})
        assert all(options["tooltip"] for _, options in inputs.values()), name
        page = server.request(f"/extensions/my%20pack.v2/docs/{name}.md").decode()
        assert page == help_page(info, page), "run `python tests/host/reference.py`"
        picture = server.request(f"/extensions/my%20pack.v2/docs/pictures/{name.removeprefix('Atelier')}.jpg")
        assert Image.open(io.BytesIO(picture)).width >= 320


def test_a_node_gives_what_python_gives(server):
    (shown,) = server.show(["paint", 0], cat=CAT, paint=painter(effort="quick", seed=5))
    settings = core.PaintSettings(**QUICKLY | {"effort": "quick", "seed": 5})
    wanted = core.render_artwork(
        core.paint(making.photo(side=451), core.load_artist("oil"), settings, studio=core.Studio("cpu"))
    )
    assert (shown - wanted).abs().max() < 0.01


def test_a_batch_gives_a_result_for_every_picture(server):
    graph = {
        "cat": CAT,
        "dark": ("ImageInvert", {"image": ["cat", 0]}),
        "both": ("ImageBatch", {"image1": ["cat", 0], "image2": ["dark", 0]}),
    }
    graph["paint"] = painter("both")
    for node in (
        ("AtelierRenderArtwork", {"artwork": ["paint", 1], "size": 64}),
        ("AtelierDecoder", {"painting": ["paint", 0], "artist": ["paint", 2]}),
        ("AtelierCollageOptimizer", {"target": ["both", 0], "steps": 2, "size": 64}),
        (
            "AtelierStyleTransferImagination",
            {"subject": ["both", 0], "inspiration": ["cat", 0], "effort": "draft", "size": 32, "colour": "subject"},
        ),
    ):
        first, second = server.show(["last", 0], **graph, last=node)
        assert making.correlation(first, making.photo()) > 0.5 > -0.3 > making.correlation(second, making.photo()), (
            node[0]
        )
    text = server.run(**graph, last=("AtelierDirdist", {"first": ["both", 0], "second": ["cat", 0]}))["last"]["text"]
    assert text == ["0.0000, 0.0000"]


def test_a_list_of_mixed_sizes_gives_a_result_for_every_picture(server):
    (server.input / "mixed").mkdir()
    for name, size in (("cat", (60, 40)), ("coffee", (40, 60))):
        making.sample(name).resize(size).save(server.input / "mixed" / f"{name}.png")
    graph = {
        "both": ("LoadImageDataSetFromFolder", {"folder": "mixed"}),
        "paint": painter("both", size=0),
        "film": ("AtelierTimelapse", {"artwork": ["paint", 1], "frames": 2, "size": 60}),
        "frames": ("PreviewImage", {"images": ["film", 0]}),
        "render": ("AtelierRenderArtwork", {"artwork": ["paint", 1], "size": 60}),
        "renders": ("PreviewImage", {"images": ["render", 0]}),
        "save": ("AtelierSaveArtwork", {"artwork": ["paint", 1], "filename_prefix": "each", "format": "png"}),
        "compare": ("AtelierDirdist", {"first": ["both", 0], "second": ["both", 0]}),
    }
    outputs = server.run(**graph)
    for node, each in (("frames", 2), ("renders", 1), ("save", 1)):
        shapes = sorted(picture.shape[2] < picture.shape[3] for picture in server.pictures(outputs[node]))
        assert shapes == [False] * each + [True] * each, node
    assert outputs["compare"]["text"] == ["0.0000"] * 2

    collage = ("AtelierCollageOptimizer", {"target": ["both", 0], "steps": 1, "count": 5, "size": 64})
    with pytest.raises(Failed, match="takes one collage, but was given 2"):
        server.run(both=graph["both"], it=collage, edit=("AtelierCollageEditor", {"artwork": ["it", 1], "edits": ""}))


def test_the_last_preview_is_the_finished_picture(server):
    previews = []

    def until(message):
        if isinstance(message, bytes) and message[8:10] == b"\xff\xd8":  # a JPEG, after the host's header
            previews.append(from_image(Image.open(io.BytesIO(message[8:]))))
        return isinstance(message, str) and '"queue_remaining": 0' in message and previews

    graph = {"cat": CAT, "paint": painter(effort="quick", seed=77), "shown": ("PreviewImage", {"images": ["paint", 0]})}
    (painting,) = server.pictures(server.outputs(server.queue_and_watch(until, **graph))["shown"])
    first, last = (making.difference(previews[at], painting) for at in (0, -1))
    assert last < 0.03 and last < 0.7 * first  # a JPEG is never exact


def test_any_stoppable_node_keeps_its_work_so_far(server):
    assert "AtelierStyleTransferImagination" in server.get("/atelier/stoppable")
    imagine = ("AtelierStyleTransferImagination", {"subject": ["cat", 0], "inspiration": ["cat", 0], "effort": "fine"})
    graph = {"cat": CAT, "it": imagine, "shown": ("PreviewImage", {"images": ["it", 0]})}
    job = server.queue_and_watch(lambda message: isinstance(message, bytes) and b"step 1," in message, **graph)
    server.request("/atelier/stop/it", {"jobs": [job]})
    (picture,) = server.pictures(server.outputs(job)["shown"])
    assert picture.shape[3] == 451 and making.correlation(picture, making.photo()) > 0.8


def test_load_images_masks_do_what_was_meant(server):
    plain, clear = loaded(server, "plain.png", making.sample("cat")), loaded(server, "clear.png", half_transparent())
    (bare,) = server.show(["paint", 0], cat=plain, paint=painter())
    for invert in (False, True):  # the placeholder is no mask either way
        assert torch.equal(
            bare,
            server.show(["paint", 0], cat=plain, paint=painter(mask=["cat", 1], focus=["cat", 1], invert_mask=invert))[
                0
            ],
        )

    joined = ("JoinImageWithAlpha", {"image": ["cat", 0], "alpha": ["cat", 1]})
    for graph in (
        {"paint": painter(mask=["cat", 1], invert_mask=True)},
        {"joined": joined, "paint": painter("joined")},
    ):
        painting = opaque(server.show(["paint", 0], cat=clear, **graph)[0])
        assert painting[..., 68:].min() > 0.98 and painting[..., :60].mean() < 0.6
        assert (painting[:, 2] - painting[:, 1]).max() < 0.25  # no magenta

    library = ("AtelierPatchLibrary", {"images": ["cat", 0], "masks": ["cat", 1], "invert_masks": True})
    red, green, blue = server.show(["library", 1], cat=clear, library=library)[0][0, :, 100:150, 100:150].mean((1, 2))
    assert red > green > blue


def test_a_library_reads_configured_folders_and_notices_changes(server):
    folder = server.base / "elsewhere" / "cuttings" / "été 1"
    folder.mkdir()
    library = ("AtelierPatchLibrary", {"folder": "[atelier_patches] cuttings/été 1"})
    for colour, channel in (("red", 0), ("blue", 2)):
        making.square(colour).image.save(folder / "one.png")
        assert server.show(["library", 1], library=library)[0].mean((0, 2, 3)).argmax() == channel


def test_a_medium_and_regions_reach_their_jobs(server):
    medium = (
        "AtelierMedium",
        {"palette_size": 8, "based_on": "ink", "based_on.palette": "red", "based_on.ground": "FFFFFF"},
    )
    (drawing,) = server.show(["paint", 0], cat=CAT, medium=medium, paint=painter(medium=["medium", 0], style="classic"))
    assert drawing[:, 0].min() > 0.9 and drawing[:, 1].min() < 0.2

    making.square("blue").image.save(server.input / "blue.png")
    graph = {
        "blue": ("LoadImage", {"image": "blue.png"}),
        "blues": ("AtelierPatchLibrary", {"images": ["blue", 0], "method": "alpha"}),
        "scraps": ("AtelierPatchLibrary", {}),
        "regions": ("AtelierPromptRegions", {"prompts": "the sea | | | ", "library": ["blues", 0]}),
        "collage": (
            "AtelierCollageOptimizer",
            {"library": ["scraps", 0], "regions": ["regions", 0], "steps": 1, "aspect": 2},
        ),
    }
    (collage,) = server.show(["collage", 0], **graph)
    assert collage.shape == (1, 3, 512, 1024) and collage[0, 0, :, :300].mean() < 0.15 < collage[0, 0, :, 600:].mean()


def test_saving_never_overwrites_and_what_is_saved_loads(server):
    graph, names = {"cat": CAT, "paint": painter()}, []
    for kind, size in (("atelier", 0), ("atelier", 1), ("svg", 0), ("psd", 0), ("png", 2000), ("timelapse (webp)", 64)):
        save = (
            "AtelierSaveArtwork",
            {"artwork": ["paint", 1], "filename_prefix": "kept/ü", "format": kind, "size": size, "frames": 5},
        )
        names += server.run(**graph, save=save)["save"]["text"]
    assert (
        len(set(names)) == 6
        and Image.open(server.output / names[4]).width == 2000
        and Image.open(server.output / names[5]).n_frames == 5
    )
    previews = [job["preview_output"] for job in server.get("/api/jobs?limit=6")["jobs"]]
    assert all(picture.std() > 0.02 for picture in server.pictures({"images": previews[1:]}))  # all but the film
    load, render = (
        ("AtelierLoadArtwork", {"file": f"{names[0]} [output]"}),
        ("AtelierRenderArtwork", {"artwork": ["load", 0]}),
    )
    assert torch.equal(server.show(["render", 0], load=load, render=render)[0], server.show(["paint", 0], **graph)[0])

    film = ("AtelierTimelapse", {"artwork": ["load", 0], "frames": 4, "size": 75})
    save = ("SaveVideo", {"video": ["film", 1], "filename_prefix": "film", "format": "auto", "codec": "auto"})
    with av.open(server.output / server.run(load=load, film=film, save=save)["save"]["images"][0]["filename"]) as video:
        assert [frame.width for frame in video.decode(video=0)] == [74] * 4
    shapes = ("AtelierArtworkToSVG", {"artwork": ["load", 0]})
    save = ("SaveSVGNode", {"svg": ["shapes", 0], "filename_prefix": "shapes"})
    name = server.run(load=load, shapes=shapes, save=save)["save"]["images"][0]["filename"]
    assert len(ElementTree.parse(server.output / name).findall(".//{*}path")) >= 150


def test_training_keeps_a_checkpoint_when_cancelled_resumes_and_appears_in_load_artist(server):
    def training(steps):
        return {
            "cat": CAT,
            "train": (
                "AtelierTrainArtist",
                {"name": "mine", "folder": "(connected images)", "images": ["cat", 0], "steps": steps, "batch": 1},
            ),
        }

    path = server.base / "models" / "atelier_artists" / "mine.safetensors"
    prompt = server.queue_and_watch(lambda said: isinstance(said, bytes) and b"step 1," in said, **training(10**6))
    server.request("/interrupt", {})
    with pytest.raises(Failed, match="interrupted"):
        server.outputs(prompt)
    stopped = core.load_artist(path).provenance
    assert stopped.steps > 0 and not stopped.finished
    server.run(**training(stopped.steps + 2))
    resumed = core.load_artist(path).provenance
    assert resumed.finished and resumed.seconds > stopped.seconds
    graph = {
        "cat": CAT,
        "mine": ("AtelierLoadArtist", {"name": "mine.safetensors"}),
        "paint": painter(artist=["mine", 0]),
    }
    assert making.correlation(server.show(["paint", 0], **graph)[0], making.photo()) > 0.7


def test_edits_work_with_no_browser_and_leave_the_input_unrun(server):
    artwork = making.artwork(making.patch_layer(2))
    state = {
        "version": 1,
        "snapshot": take_snapshot(artwork, server.input / "atelier-snapshots"),
        "changed": {0: {"deleted": True}, 1: {"deleted": True}},
    }
    failing = ("AtelierCollageOptimizer", {"prompt": ""})
    (shown,) = server.show(
        ["edit", 1],
        failing=failing,
        edit=("AtelierCollageEditor", {"artwork": ["failing", 1], "edits": json.dumps(state)}),
    )
    assert (shown - torch.tensor(artwork.background).view(1, 3, 1, 1)).abs().max() < 0.005


GONE = json.dumps({"version": 1, "snapshot": "0" * 32 + ".atelier"})
REFUSED = {
    "no decoder": {
        "paint": painter(style="classic"),
        "it": ("AtelierDecoder", {"painting": ["paint", 0], "artist": ["paint", 2]}),
    },
    "needs a prompt": {"it": ("AtelierCollageOptimizer", {"prompt": " \r\n"})},
    "longer than": {"it": ("AtelierCollageOptimizer", {"prompt": "a red hen " * 40})},
    "not a colour": {"it": ("AtelierCollageOptimizer", {"prompt": "a", "ground": "blurple"})},
    "not an open_clip model": {"it": ("AtelierCollageOptimizer", {"prompt": "a", "model": "../../model.openai"})},
    "ViT-B-32.cut.safetensors is damaged": {
        "it": ("AtelierCollageOptimizer", {"prompt": "a", "model": "ViT-B-32.cut"})
    },
    "0{32}.atelier is missing": {
        "edit": ("AtelierCollageEditor", {"edits": GONE}),
        "it": ("ImageInvert", {"image": ["edit", 1]}),
    },
    "can't be read": {
        "edit": ("AtelierCollageEditor", {"edits": GONE.replace("000", "../")}),
        "it": ("ImageInvert", {"image": ["edit", 1]}),
    },
    "inside the output folder": {
        "paint": painter(),
        "it": painter(),
        "save": ("AtelierSaveArtwork", {"artwork": ["paint", 1], "filename_prefix": "../out", "format": "png"}),
    },
    "no folders": {
        "it": painter(),
        "train": ("AtelierTrainArtist", {"name": "../out", "folder": "(connected images)", "images": ["cat", 0]}),
    },
    "one image output": {
        "paint": painter(),
        "it": ("AtelierTimelapse", {"artwork": ["paint", 1], "frames": 10_000, "size": 4096}),
    },
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_input_gets_one_sentence_and_the_server_lives_on(cause, server):
    (server.base / "elsewhere" / "models" / "ViT-B-32.cut.safetensors").write_bytes(b"\x40" + bytes(20))
    with pytest.raises(Failed, match=f"AtelierError: .*{cause}") as failure:
        server.show(["it", 0], cat=CAT, **REFUSED[cause])
    assert "\n" not in str(failure.value).strip()
    assert server.show(["cat", 0], cat=CAT)


def test_a_workflow_cannot_name_a_path_outside_the_hosts_folders(server, tmp_path):
    making.square("red").image.save(tmp_path / "private.png")
    private = core.save_artwork(making.artwork(), tmp_path / "private.atelier")
    for link, graph in (
        (["it", 1], {"it": ("AtelierPatchLibrary", {"folder": str(tmp_path)})}),
        (["it", 1], {"it": ("AtelierPatchLibrary", {"folder": ".."})}),
        (
            ["it", 0],
            {
                "load": ("AtelierLoadArtwork", {"file": str(private)}),
                "it": ("AtelierRenderArtwork", {"artwork": ["load", 0]}),
            },
        ),
        (["it", 0], {"cat": CAT, "it": painter(style=str(ROOT / "weights" / "oil.safetensors"))}),
    ):
        with pytest.raises(Failed, match=r"value_not_in_list|AtelierError"):
            server.show(link, **graph)
    with pytest.raises(Failed, match="not a snapshot's name"):
        server.request("/atelier/snapshots/..%2F..%2Fpaths.yaml")


def test_fifty_runs_do_not_grow_the_server(server):
    def run(seed):
        goal = {"target": ["cat", 0]} if seed % 5 else {"prompt": "a cat", "views": 1}
        collage = ("AtelierCollageOptimizer", {"resume": ["paint", 1], "steps": 1, "count": 20, "size": 512, **goal})
        server.show(["collage", 0], cat=CAT, paint=painter(seed=seed, size=512), collage=collage)
        return psutil.Process(server.process.pid).memory_info().rss

    sizes = [run(seed) for seed in range(50)]
    assert min(sizes[-10:]) - max(sizes[5:15]) < 40e6
