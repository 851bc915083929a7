"""The resampling that Apple's GPUs use equals torch's own, in values and in gradients."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from comfyui_atelier.core.imaging import portable

sizes = st.tuples(st.integers(1, 24), st.integers(1, 24))


def assert_same_with_gaps(function, *inputs):
    def value_and_gradients():
        result = function(*[each.requires_grad_() for each in inputs])
        return result, torch.autograd.grad(result.sin().sum(), inputs)

    wanted = value_and_gradients()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(portable, "DEVICES_WITH_GAPS", ("cpu",))
        torch.testing.assert_close(value_and_gradients(), wanted, atol=2e-4, rtol=1e-4)


def noise(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(0))


@given(
    sizes, st.tuples(st.integers(2, 24), st.integers(2, 24)), st.sampled_from(["bilinear", "bicubic"]), st.booleans()
)
def test_resizing(before, after, mode, antialias):
    assert_same_with_gaps(lambda pictures: portable.interpolate(pictures, after, mode, antialias), noise(2, 3, *before))


@given(sizes, sizes)
def test_sampling_inside_and_outside_the_picture(size, points):
    assert_same_with_gaps(portable.grid_sample, noise(2, 3, *size), noise(2, *points, 2) * 3 - 1.5)
