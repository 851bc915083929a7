import pytest

from comfyui_atelier.core import AtelierError, CollageSettings, Medium

PALETTES = {
    "255,128,100": "#ff8064",
    "255 128 100; 0 0 0": "#ff8064 #000000",
    "(255, 128, 100), [0,0,255]": "#ff8064 #0000ff",
    "255\t128\t100\r\n0\t0\t128": "#ff8064 #000080",
    "navy, 255,128,100, #fa0": "#000080 #ff8064 #ffaa00",
    "rgb(255 128 100) RGB(0,0,0)": "#ff8064 #000000",
    '["#FF8064", "Gray"]': "#ff8064 #808080",
    "000 fff 333 808080": "#000000 #ffffff #333333 #808080",
}


@pytest.mark.parametrize("typed", PALETTES)
def test_a_palette_as_people_type_it(typed):
    assert Medium(palette=typed).palette == PALETTES[typed]


@pytest.mark.parametrize("typed", ["255,128", "255,128,100,255", "255,128,300", "1,0,0", "0.9,0.5,0.1", "red " * 300])
def test_a_palette_that_would_be_a_guess_is_refused(typed):
    with pytest.raises(AtelierError, match="colour"):
        Medium(palette=typed)


def test_a_ground_may_be_three_levels_and_the_longest_palette_can_be_read_back():
    assert Medium(ground=" 255, 128, 100").ground == "#ff8064"
    assert len(Medium(palette="red " * 256).but(strokes=10).colours) == 256


def test_american_spellings():
    assert Medium().but(broken_color=0.5).broken_colour == 0.5
    american = CollageSettings(blend="masked_normalized", color_space="HSV", recolor=0.1, prompt="Gray color")
    assert american == CollageSettings(blend="masked_normalised", colour_space="hsv", recolour=0.1, prompt="Gray color")
    assert american.prompt == "Gray color"
