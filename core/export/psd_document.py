"""Writes a PSD through psd-tools' records. Its layer objects would composite the whole document again on saving."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
from PIL import Image
from psd_tools.constants import BlendMode, ColorMode, Compression, Resource, SectionDivider, Tag
from psd_tools.psd import PSD, ChannelImageData, GlobalLayerMaskInfo, LayerInfo, LayerRecords, TaggedBlocks
from psd_tools.psd.header import FileHeader
from psd_tools.psd.image_data import ImageData
from psd_tools.psd.image_resources import ImageResource, ImageResources, ResoulutionInfo
from psd_tools.psd.layer_and_mask import (
    ChannelData,
    ChannelDataList,
    ChannelInfo,
    LayerAndMaskInformation,
    LayerRecord,
)

from ..imaging.colour_spaces import srgb_profile
from ..imaging.pictures import Size, on_white
from ..runtime import limits

_CHANNELS = {"A": -1, "R": 0, "G": 1, "B": 2}
_MOST_BYTES = 2**31  # that Photoshop opens
_INCHES, _CENTIMETRES = 1, 2


class Document:
    """Layers are added from the lowest up, and are held only compressed."""

    def __init__(self, size: Size, dpi: float, layer_pixels: int) -> None:
        self._size, self._dpi, self._bytes = size, dpi, 0
        self._layers = LayerInfo(0, LayerRecords(), ChannelImageData())
        # Run lengths are quick, and every program reads them. Zip keeps a large document under the format's limit.
        self._zipped = 4 * (layer_pixels + math.prod(size)) > _MOST_BYTES

    def add(self, name: str, image: Image.Image, place: tuple[int, int], *, multiply: bool = False) -> None:
        """A layer, cropped to what it holds. `place` is the image's left and top."""
        box = image.getbbox() if image.mode == "RGBA" else (0, 0, *image.size)
        if box is None:
            return
        (left, top), width, height = box[:2], box[2] - box[0], box[3] - box[1]
        channels = []
        for band in _CHANNELS:
            # Pillow's own crop refuses a large print as a decompression bomb.
            plane = Image.new("L", (width, height), 255)
            if band in image.mode:
                plane.paste(image.getchannel(band), (-left, -top))
            channels.append(self._compressed(plane))
        left, top = left + place[0], top + place[1]
        record = LayerRecord(top=top, left=left, bottom=top + height, right=left + width)
        record.blend_mode = BlendMode.MULTIPLY if multiply else BlendMode.NORMAL
        self._append(name, record, channels)

    @contextmanager
    def group(self, name: str) -> Iterator[None]:
        self._divide("</Layer group>", SectionDivider.BOUNDING_SECTION_DIVIDER)
        yield
        # Passing through lets a layer that multiplies reach what is under its group.
        self._divide(name, SectionDivider.CLOSED_FOLDER, signature=b"8BIM", blend_mode=BlendMode.PASS_THROUGH)

    def write(self, merged: Image.Image, stream: IO[bytes]) -> None:
        """`merged` is the whole picture, for programs that don't read layers."""
        transparent = merged.mode == "RGBA"
        planes = [*on_white(merged).split(), merged.getchannel("A")] if transparent else merged.split()
        height, width = self._size
        header = FileHeader(channels=len(planes), height=height, width=width, depth=8, color_mode=ColorMode.RGB)
        picture = ImageData(Compression.RLE)
        self._count(picture.set_data([plane.tobytes() for plane in planes], header))
        # A negative count says that the fourth plane is the picture's transparency.
        self._layers.layer_count = len(self._layers.layer_records) * (-1 if transparent else 1)
        layers = LayerAndMaskInformation(self._layers, GlobalLayerMaskInfo(), TaggedBlocks())
        PSD(header, image_resources=self._resources(), layer_and_mask_information=layers, image_data=picture).write(
            stream
        )

    def _compressed(self, plane: Image.Image) -> ChannelData:
        if self._zipped:  # each pixel as its step from the last; psd-tools would do the same at a slow level of zlib
            steps = np.diff(np.asarray(plane), axis=1, prepend=np.uint8(0))
            return ChannelData(Compression.ZIP_WITH_PREDICTION, zlib.compress(steps.tobytes(), 1))
        channel = ChannelData(Compression.RLE)
        channel.set_data(plane.tobytes(), plane.width, plane.height, 8)
        return channel

    def _resources(self) -> ImageResources:
        resolution = round(self._dpi * 2**16), _INCHES, _CENTIMETRES  # in fixed point, then the units to show
        resources = ImageResources.new()
        for key, data in (
            (Resource.RESOLUTION_INFO, ResoulutionInfo(*resolution, *resolution)),
            (Resource.ICC_PROFILE, srgb_profile()),
        ):
            resources[key] = ImageResource(key=key, data=data)
        return resources

    def _divide(self, name: str, kind: SectionDivider, **fields: object) -> None:
        record = LayerRecord()
        record.tagged_blocks.set_data(Tag.SECTION_DIVIDER_SETTING, kind, **fields)
        self._append(name, record, [ChannelData(Compression.RAW) for _ in _CHANNELS])

    def _append(self, name: str, record: LayerRecord, channels: list[ChannelData]) -> None:
        record.name = name[:200].encode("ascii", "replace").decode()  # the old field, for old programs
        record.tagged_blocks.set_data(Tag.UNICODE_LAYER_NAME, name[:200])
        record.channel_info = [
            ChannelInfo(number, len(channel.data) + 2)
            for number, channel in zip(_CHANNELS.values(), channels, strict=True)
        ]
        self._count(sum(len(channel.data) for channel in channels))
        self._layers.layer_records.append(record)
        self._layers.channel_image_data.append(ChannelDataList(channels))

    def _count(self, size: int) -> None:
        self._bytes += size
        limits.at_most(self._bytes, _MOST_BYTES, "bytes in a PSD")
