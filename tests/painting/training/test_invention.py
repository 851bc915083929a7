"""New styles from a seed or from colours."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comfyui_atelier import core
from comfyui_atelier.core.painting.inks import tone_of
from comfyui_atelier.core.painting.training.invention import medium_by_name, medium_to_train
from comfyui_atelier.core.runtime.settings import hex_colour, parse_colour

COLOURS = st.lists(st.tuples(*[st.floats(0, 1)] * 3).map(hex_colour), max_size=6)


@given(st.integers(0, 2**63 - 1), COLOURS)
def test_any_colours_and_seed_give_a_medium_that_can_make_tones_and_prints_in_them(seed, colours):
    medium, parent = medium_to_train(None, " ".join(colours), seed)
    ground = tone_of(parse_colour(medium.ground))
    assert max(abs(tone_of(each) - ground) for each in medium.colours) > 0.6
    assert set(colours) <= {*medium.inks.split(), medium.ground}
    assert medium.family == parent.medium.family != ""  # so that a repainted part is by the same hand
    assert parent.provenance.finished and medium == medium_to_train(None, " ".join(colours), seed)[0]


def test_neighbouring_seeds_start_from_different_artists():
    assert len({medium_to_train(None, "", seed)[1].file for seed in range(5)}) == 5


def test_photographs_alone_still_train_oil():
    assert medium_by_name(None, "", photographs=True) == core.MEDIA["oil"]
    assert medium_by_name(None, "red", photographs=True) is medium_by_name(None, "", photographs=False) is None
    with pytest.raises(core.AtelierError, match="not a colour"):
        medium_to_train(None, "reddish", 0)


def test_a_style_is_invented_with_nothing_but_a_name_and_records_its_start(tmp_path, cpu, painted):
    settings = core.TrainSettings(steps=2, batch=1, crop=32, discriminator=1)  # which skips polishing
    artist = core.invent(tmp_path / "mine.safetensors", settings, colours="navy, tomato", studio=cpu)
    provenance = core.load_artist(artist.file).provenance
    assert provenance.started_from.finished and provenance.photographs == 7 and provenance.settings["minutes"] == 3
    used = {hex_colour(each) for each in painted(artist).layers[0].strokes[:, 9:12].tolist()}
    assert used - {artist.medium.ground} == {"#000080", "#ff6347"}
