"""Sizes, colour, alpha and conversions: the small operations that every job needs."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from ..runtime import limits
from ..runtime.devices import constant
from ..runtime.errors import AtelierError
from .colour_spaces import in_srgb
from .portable import interpolate

Size = tuple[int, int]  # height, width

LUMA = (0.299, 0.587, 0.114)
_RUN = 16  # px, as many as a CPU's widest vector holds, and more than a blur's reach
_TOP_LEVEL = {torch.uint8: 255, torch.uint16: 65_535}


def size_of(picture: Tensor) -> Size:
    return picture.shape[-2], picture.shape[-1]


def scaled(size: Size, factor: float) -> Size:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def with_long_side(size: Size, side: int) -> Size:
    return scaled(size, side / max(size))


def output_size(size: Size, side: int) -> Size:
    """`size` with its long side set to `side`, or as it is for 0."""
    limits.at_most(side or max(size), limits.SIDE, "pixels on the long side")
    return with_long_side(size, side) if side else size


def resize(picture: Tensor, size: Size, mode: str = "bilinear") -> Tensor:
    if size_of(picture) == size:
        return picture
    return interpolate(picture, size, mode, antialias=size[0] < picture.shape[-2])


def shrink(picture: Tensor, side: int) -> Tensor:
    """The picture with a long side of at most `side`."""
    size = size_of(picture)
    return resize(picture, with_long_side(size, min(side, max(size))))


def cover(picture: Tensor, size: Size) -> Tensor:
    """The picture cropped about its centre to the shape of `size`, then resized to it."""
    height, width = size_of(picture)
    rows, columns = scaled(size, min(height / size[0], width / size[1]))
    top, left = (height - rows) // 2, (width - columns) // 2
    return resize(picture[..., top : top + rows, left : left + columns], size)


def blur(picture: Tensor, sigma: float) -> Tensor:
    """A Gaussian blur. Wide ones are taken at a lower resolution, so the cost doesn't grow with σ."""
    if sigma < 0.3:
        return picture
    if sigma > 4:
        size, factor = size_of(picture), 2 / sigma
        return resize(blur(resize(picture, scaled(size, factor)), 1.9), size)
    reach = math.ceil(3 * sigma)
    weights = torch.arange(-reach, reach + 1, device=picture.device).div(sigma).square().mul(-0.5).softmax(0)
    if picture.device.type == "cpu":
        return _blurred_in_runs(picture, weights)
    planes = F.pad(picture, [reach] * 4, mode="replicate").flatten(0, 1)
    for _ in range(2):
        # Columns pose as channels, which is the layout that depthwise convolutions are fast in.
        columns = planes[:, :, None].permute(0, 3, 1, 2)
        kernel = weights.view(1, 1, -1, 1).expand(columns.shape[1], -1, -1, -1)
        planes = F.conv2d(columns, kernel, groups=len(kernel))[..., 0].contiguous()
    return planes.view(picture.shape)


def _blurred_in_runs(picture: Tensor, weights: Tensor) -> Tensor:
    """Runs of pixels pose as channels, so nothing is transposed. Along a row, a run is a matrix times three runs."""
    reach, width = len(weights) // 2, picture.shape[3]
    planes = F.pad(picture, (reach, 2 * _RUN - reach + -width % _RUN, reach, reach), mode="replicate").flatten(0, 1)
    runs = planes.contiguous().unflatten(2, (-1, _RUN)).permute(0, 3, 1, 2)
    runs = F.conv2d(runs, weights.view(1, 1, -1, 1).expand(_RUN, -1, -1, -1), groups=_RUN)
    banded = F.pad(weights, (_RUN - 1, 3 * _RUN - len(weights))).unfold(0, 3 * _RUN, 1).flip(0)
    runs = F.conv2d(runs, banded.view(_RUN, 1, 3, _RUN).permute(0, 3, 1, 2))
    return runs.permute(0, 2, 3, 1).flatten(2)[..., :width].contiguous().view(picture.shape)


def pixel_places(size: Size) -> Tensor:
    """`[1, 1, H, W]`: each pixel's centre, as a complex number."""
    y, x = torch.meshgrid(*(torch.arange(side) + 0.5 for side in size), indexing="ij")
    return torch.complex(x, y)[None, None]


def per_channel(values: tuple[float, ...], like: Tensor) -> Tensor:
    """A colour, shaped to broadcast over pictures."""
    return constant(values, like.device).view(1, -1, 1, 1)


def luma(picture: Tensor) -> Tensor:
    return (picture * per_channel(LUMA, picture)).sum(1, keepdim=True)


def as_picture(given: Tensor | Image.Image) -> Tensor:
    """What a caller gave as a picture, as a float tensor. It may be a PIL image, or have 8 or 16 bits."""
    if isinstance(given, Image.Image):
        limits.at_most(given.width * given.height, limits.PIXELS, "pixels in one picture")
        return from_image(in_srgb(given, "The picture"))
    if not isinstance(given, Tensor):
        raise AtelierError(
            f"A picture must be a tensor or a PIL image, not {type(given).__name__}: load_picture reads a file."
        )
    if given.dim() != 4 or not 1 <= given.shape[1] <= 4 or given.numel() == 0:
        raise AtelierError(f"A picture must be [B, C, H, W] with 1 to 4 channels, not {list(given.shape)}.")
    limits.at_most(math.prod(size_of(given)), limits.PIXELS, "pixels in one picture")
    if given.is_floating_point():
        return given
    levels = given.float()
    if levels.max() <= 1:  # a mask of noughts and ones
        return levels
    if given.dtype not in _TOP_LEVEL:
        raise AtelierError(f"A picture must be floats in 0..1, uint8 or uint16, not {given.dtype}.")
    return levels.div_(_TOP_LEVEL[given.dtype])


def split_alpha(picture: Tensor) -> tuple[Tensor, Tensor | None]:
    """Any picture as clean RGB over white, and its alpha if some of it is transparent.

    Every job passes its input through here. The result is always a new tensor.
    """
    picture = as_picture(picture)
    # An overshoot is clamped, but a picture that lies mostly far above 1 would come out white.
    if picture[..., ::8, ::8].gt(4).float().mean() > 0.5:
        raise AtelierError("A picture of floats must be in 0..1, and this one seems to be in 0..255: divide it by 255.")
    # The host's images come with their channels last, on which most operations are slower.
    clean = torch.empty(picture.shape, dtype=torch.float32, device=picture.device)
    picture = torch.clamp(picture.detach().float(), 0, 1, out=clean).nan_to_num_(0.0)
    if picture.shape[1] in (1, 3):
        return picture.expand(-1, 3, -1, -1), None
    colour, alpha = picture[:, :-1].expand(-1, 3, -1, -1), picture[:, -1:]
    return (colour, None) if alpha.min() == 1 else (1 + (colour - 1) * alpha, alpha)


def with_alpha(over_white: Tensor, alpha: Tensor | None) -> Tensor:
    """The inverse of `split_alpha`."""
    if alpha is None:
        return over_white
    return torch.cat([(1 + (over_white - 1) / alpha.clamp(min=1e-3)).clamp_(0, 1), alpha], 1)


def opaque(picture: Tensor) -> Tensor:
    return split_alpha(picture)[0]


def on_white(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def single(picture: Tensor, what: str) -> Tensor:
    """Refuse a batch where a job makes one artwork."""
    if len(picture := as_picture(picture)) > 1:
        raise AtelierError(f"The {what} must be one picture, not a batch of {len(picture)}.")
    return picture


def side_by_side(pictures: list[Tensor]) -> Tensor:
    """Pictures in a row, at the height of the first."""
    height = pictures[0].shape[-2]
    return torch.cat([resize(p, scaled(size_of(p), height / p.shape[-2])) for p in pictures], dim=3)


def to_bytes(picture: Tensor) -> np.ndarray:
    """The first picture of a batch as uint8 `[H, W, C]`."""
    levels = picture[0].detach().clamp(0, 1).mul_(255).add_(0.5).to(torch.uint8)
    return levels.permute(1, 2, 0).contiguous().cpu().numpy()


def to_image(picture: Tensor) -> Image.Image:
    pixels = to_bytes(picture)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def from_image(image: Image.Image | np.ndarray) -> Tensor:
    """An 8-bit image as a picture."""
    return torch.from_numpy(np.atleast_3d(np.array(image))).permute(2, 0, 1)[None].contiguous() / 255
