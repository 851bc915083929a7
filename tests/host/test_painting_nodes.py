"""The painting nodes' own behaviour, through a real server."""

import filming
import making
import torch
from PIL import Image, ImageDraw
from torchvision.models.optical_flow import raft_large

from comfyui_atelier import core
from comfyui_atelier.core.imaging.pictures import to_image

CAT = ("AtelierSamplePhotograph", {"name": "cat"})


def painter(**inputs):
    return "AtelierBrushArtist", {"subject": ["cat", 0], "effort": "instant", "strokes": 150, "size": 96, **inputs}


def test_a_medium_is_painted_by_its_own_artist_unless_a_style_is_named(server):
    ink = ("AtelierMedium", {"palette_size": 8, "based_on": "ink"})
    auto, named, oil = (
        server.show(["paint", 0], cat=CAT, ink=ink, paint=painter(**inputs))[0]
        for inputs in ({"medium": ["ink", 0]}, {"style": "ink"}, {"medium": ["ink", 0], "style": "oil"})
    )
    assert torch.equal(auto, named) and not torch.equal(auto, oil)


def test_the_controls_give_what_python_gives(server, cpu):
    sheet = Image.new("RGB", (120, 60), "white")
    ImageDraw.Draw(sheet).ellipse((10, 20, 110, 40), "black")
    sheet.save(server.input / "mark.png")
    graph = {
        "cat": CAT,
        "gravel": ("AtelierSamplePhotograph", {"name": "gravel"}),
        "scan": ("LoadImage", {"image": "mark.png"}),
        "brush": ("AtelierBrushScans", {"scans": ["scan", 0], "masks": ["scan", 1]}),
        "paint": painter(medium=["brush", 0], paper=["gravel", 0], angle=30, vignette=0.5, strokes=9),
        "relit": ("AtelierRevisePainting", {"artwork": ["paint", 1], "light": 10}),
    }
    oil, settings = core.load_artist("oil"), core.PaintSettings(effort="instant", strokes=9, size=96, vignette=0.5)
    artist, paper = oil.with_medium(core.with_brushes(oil.medium, [sheet])), making.sample("gravel")
    painting = core.paint(making.sample("cat"), artist, settings, direction=30, paper=paper, studio=cpu)
    wanted = core.render_artwork(core.revise(painting, core.ReviseSettings(light=10)))
    assert (server.show(["relit", 0], **graph)[0] - wanted).abs().max() < 0.01


def test_a_training_takes_a_list_and_a_folder_together_and_runs_again_once_its_file_is_gone(server):
    for folder, names in (("listed", ("cat", "coffee")), ("chosen", ("rocket",))):
        (server.input / folder).mkdir()
        for name in names:
            making.sample(name).reduce(4).save(server.input / folder / f"{name}.png")
    briefly = {"steps": 1, "batch": 1, "crop": 32, "discriminator": 1, "style": "flat"}
    graph = {
        "list": ("LoadImageDataSetFromFolder", {"folder": "listed"}),
        "train": ("AtelierTrainArtist", {"name": "all", "folder": "chosen", "images": ["list", 0], **briefly}),
    }
    for _ in range(2):
        server.run(**graph)
        path = server.base / "models" / "atelier_artists" / "all.safetensors"
        assert core.load_artist(path).provenance.photographs == 3
        path.unlink()


def test_a_change_of_size_light_or_format_optimises_nothing_and_gives_what_a_fresh_run_does(server, cpu):
    def steps_taken(size, light=10, format="png", seed=5):
        common, said = {"size": size, "seed": seed}, []
        graph = {
            "cat": CAT,
            "paint": painter(effort="quick", strokes=30, **common),
            "collage": ("AtelierCollageOptimizer", {"target": ["cat", 0], "count": 12, "steps": 2, **common}),
            "dream": (
                "AtelierStyleTransferImagination",
                {"subject": ["cat", 0], "inspiration": ["cat", 0], "effort": "draft", **common},
            ),
            "relit": ("AtelierRevisePainting", {"artwork": ["paint", 1], "light": light}),
            "save": ("AtelierSaveArtwork", {"artwork": ["relit", 1], "filename_prefix": "edit", "format": format}),
        }
        graph |= {f"{name} shown": ("PreviewImage", {"images": [name, 0]}) for name in ("paint", "collage", "dream")}
        prompt = server.queue_and_watch(lambda m: said.append(m) or '"queue_remaining": 0' in str(m), **graph)
        outputs = server.outputs(prompt)
        busy = {name for name in graph for each in said if f"{name}step " in str(each)}
        return busy, [server.pictures(outputs[f"{name} shown"])[0] for name in ("paint", "collage", "dream")]

    assert steps_taken(200)[0] == {"paint", "collage", "dream"}
    assert not steps_taken(200, light=90)[0] and not steps_taken(200, light=90, format="svg")[0]
    busy, found = steps_taken(333)
    assert not busy
    cat, common = making.sample("cat"), {"size": 333, "seed": 5}
    painting = core.paint(cat, core.load_artist("oil"), core.PaintSettings(strokes=30, **common), studio=cpu)
    collage = core.make_collage(None, core.CollageSettings(count=12, steps=2, **common), target=cat, studio=cpu)
    for picture, artwork in zip(found, (painting, collage.artwork), strict=False):
        assert (picture - core.render_artwork(artwork, studio=cpu)).abs().max() < 0.01
    assert found[2].shape[3] == 333 and len(steps_taken(200, seed=6)[0]) == 3


def test_a_video_follows_the_hosts_raft_model(server):
    """Its weights are random, and its last layer is zero, so it sees no motion where the built-in flow would."""
    with torch.random.fork_rng():
        weights = raft_large().state_dict()
    for name in ("weight", "bias"):
        weights[f"update_block.flow_head.conv2.{name}"].zero_()
    (folder := server.base / "models" / "optical_flow").mkdir(parents=True, exist_ok=True)
    torch.save(weights, folder / "raft.pth")
    first, second = map(to_image, filming.pan(2, size=(24, 96)).split(1))
    first.save(server.input / "pan.png", save_all=True, append_images=[second])
    film = {"frames": ["pan", 0], "effort": "instant", "strokes": 60}
    graph = {"pan": ("LoadImage", {"image": "pan.png"}), "raft": ("OpticalFlowLoader", {"model_name": "raft.pth"})}
    own, raft = (
        server.show(["film", 0], **graph, film=("AtelierVideoArtist", film | more))
        for more in ({}, {"optical_flow": ["raft", 0]})
    )
    assert len(raft) == 2 and torch.equal(own[0], raft[0])
    slid = [making.difference(each[1][..., :-3], each[0][..., 3:]) for each in (own, raft)]
    assert slid[0] < slid[1]
