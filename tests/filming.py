"""Short clips, and video files of them."""

from fractions import Fraction

import av
import making
import numpy as np
import torch

from comfyui_atelier.core.imaging.pictures import to_bytes


def pan(count, step=3, name="coffee", size=(64, 96)):
    """The scene moves left by `step` px in each frame."""
    photo, (height, width) = making.photo(name, 180), size
    return torch.cat([photo[..., 20 : 20 + height, 10 + step * at : 10 + step * at + width] for at in range(count)])


def film(path, frames, *, ticks=None, sound=None, turned=0, codec="libx264", pixels="yuv420p", options=None, **tags):
    """At 10 frames a second, or at these hundredths of a second. `sound` names a codec, for a tone of 440 Hz."""
    ticks = ticks or range(0, 10 * len(frames), 10)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 10, {"crf": "4"} if codec == "libx264" else {})
        height, width = frames[0].shape[-2:]
        codec_settings = {"height": height, "width": width, "pix_fmt": pixels, "time_base": Fraction(1, 100)} | tags
        for name, value in codec_settings.items():
            setattr(stream.codec_context, name, value)
        if turned:
            stream.set_display_rotation(turned)
        if sound:
            track = container.add_stream(sound, 48_000, layout="mono")
            wave = np.sin(np.arange(480 * (ticks[-1] + 10)) * (440 / 48_000 * 2 * np.pi), dtype=np.float32) / 2
            tone = av.AudioFrame.from_ndarray(wave[None], "fltp", "mono")
            tone.sample_rate, tone.pts = 48_000, 0
            container.mux([*track.encode(tone), *track.encode()])
        for picture, tick in zip(frames, ticks, strict=True):
            frame = av.VideoFrame.from_ndarray(to_bytes(picture[None]), "rgb24")
            frame = frame.reformat(format=pixels, dst_colorspace="ITU709" if tags.get("colorspace") == 1 else None)
            frame.pts, frame.time_base = tick, Fraction(1, 100)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def times(path):
    with av.open(str(path)) as container:
        return [round(frame.time, 3) for frame in container.decode(video=0)]


def sound_of(path):
    """Its length in seconds and its pitch in Hz, or None."""
    with av.open(str(path)) as container:
        if not container.streams.audio:
            return None
        pieces = list(container.decode(audio=0))
        wave, rate = np.concatenate([each.to_ndarray()[0] for each in pieces]), pieces[0].sample_rate
    return len(wave) / rate, abs(np.fft.rfft(wave)).argmax() * rate / len(wave)
