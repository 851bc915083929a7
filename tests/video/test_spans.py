"""Key frames, and the work that is done ahead of them on other threads."""

import threading

import filming
import pytest
import torch

from comfyui_atelier import core
from comfyui_atelier.core.video.motion import tv_l1

CLIP = filming.pan(7, size=(32, 48))


def painted(frames, studio=None, **inputs):
    oil = core.load_artist("oil")
    oil, settings = oil.with_medium(oil.medium.but(emphasis=0)), core.AnimateSettings(strokes=80, effort="instant")
    return core.animate(frames, oil, settings, **inputs, studio=studio or core.Studio("cpu"))


def test_only_the_jobs_thread_runs_the_callers_code_which_may_use_the_gpu():
    threads = set()

    def noted(value):
        threads.add(threading.current_thread())
        return value

    frames, masks = map(noted, CLIP.split(1)), map(noted, torch.ones(7, 1, 1, 4, 4))
    assert len(list(painted(frames, mask=masks, flow=lambda *pair: noted(tv_l1(*pair))))) == 7
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("how", ["check", "stopping"])
def test_cancelling_or_stopping_between_keys_ends_at_that_frame_and_leaves_no_thread(how):
    def cancel():
        raise InterruptedError

    studio, made, whole = core.Studio("cpu"), [], list(painted(CLIP))
    try:
        for frame in painted(CLIP, studio):
            made.append(frame)
            if len(made) == 3:
                setattr(studio, how, cancel if how == "check" else lambda: True)
    except InterruptedError:
        assert how == "check"
    assert torch.equal(torch.cat(made), torch.cat(whole[:3]))
    assert not [each for each in threading.enumerate() if each.name.startswith("atelier-")]


def test_nothing_crosses_a_cut_between_keys():
    other = filming.pan(2, name="cat", size=(32, 48))
    both, first, second = (torch.cat(list(painted(each))) for each in (torch.cat([CLIP[:3], other]), CLIP[:3], other))
    assert torch.equal(both, torch.cat([first, second]))


def test_a_mask_is_followed_between_keys_when_it_jumps_and_returns():
    masks = torch.zeros(5, 1, 32, 48)
    masks[..., :20] = 1
    masks[2] = masks[2].flip(2)
    frames = torch.cat(list(painted(0.5 * CLIP[:1].expand(5, -1, -1, -1), mask=masks)))
    left, right = frames[..., :14].mean((1, 2, 3)), frames[..., -14:].mean((1, 2, 3))
    assert (left < 0.45).tolist() == (right > 0.9).tolist() == [True, True, False, True, True]
    assert left[2] > 0.9 and right[2] < 0.45
