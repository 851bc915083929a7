"""The collage nodes through the HTTP API of a real server."""

import making
from PIL import Image

from comfyui_atelier import core

CAT = ("AtelierSamplePhotograph", {"name": "cat"})


def test_resuming_keeps_the_look_on_defaults_and_a_saved_workflow_keeps_its_own(server):
    def resumed(**inputs):
        look = {"blend": "transparency", "invert": True, "size": 90}
        outputs = server.run(
            cat=CAT,
            first=("AtelierCollageOptimizer", {"target": ["cat", 0], "count": 9, "steps": 0, **look}),
            again=("AtelierCollageOptimizer", {"target": ["cat", 0], "resume": ["first", 1], "steps": 0, **inputs}),
            save=("AtelierSaveArtwork", {"artwork": ["again", 1], "filename_prefix": "resumed", "format": "atelier"}),
        )
        artwork = core.load_artwork(server.output / outputs["save"]["text"][0])
        return artwork.layers[0].blend, artwork.layers[0].invert, max(artwork.size)

    assert resumed(blend="keep", invert=False, shadow=-1, size=0) == ("transparency", True, 90)
    assert resumed(blend="paper", invert=False, shadow=0.4, size=64) == ("paper", False, 64)


def test_a_list_of_masks_is_one_composition_and_a_list_of_targets_is_a_collage_each(server):
    (server.input / "halves").mkdir()
    for name, image in (("a", making.left_half()), ("b", making.left_half((30, 40)).transpose(Image.FLIP_LEFT_RIGHT))):
        image.save(server.input / "halves" / f"{name}.png")
    graph = {
        "halves": ("LoadImageDataSetFromFolder", {"folder": "halves"}),
        "masks": ("ImageToMask", {"image": ["halves", 0], "channel": "red"}),
        "regions": ("AtelierPromptRegions", {"prompts": "the sun", "mask": ["masks", 0]}),
    }
    for inputs, count in (({"regions": ["regions", 0]}, 1), ({"target": ["halves", 0]}, 2)):
        collage = ("AtelierCollageOptimizer", {"count": 9, "steps": 0, "size": 40, **inputs})
        assert len(server.show(["collage", 0], **graph, collage=collage)) == count
