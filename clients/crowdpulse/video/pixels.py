"""Decoded frames as arrays, the way a player would show them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from av import VideoFrame
from av.sidedata.sidedata import SideDataContainer, Type
from av.video.reformatter import VideoReformatter

from crowdpulse.video.base import SourceFrame
from crowdpulse.video.sampling import Picture, resize

LUMA_FIRST_FORMATS = frozenset(
    {"gray", "nv12", "nv21"}
    | {
        f"{family}{chroma}p"
        for family in ("yuv", "yuvj", "yuva")
        for chroma in (410, 411, 420, 422, 440, 444)
    }
)
"""Pixel formats whose first plane is the grey picture, at one byte a pixel."""


@dataclass(slots=True, eq=False)
class DecodedFrame(SourceFrame):
    """A frame as the decoder left it. Frames of one source share a converter, so use them on one thread."""

    frame: VideoFrame
    converter: VideoReformatter
    shown_widths: Mapping[tuple[int, int], int] = field(default_factory=dict)
    """By stored size, as a stream that changes its size need not keep the shape of its pixels."""

    def grey(self) -> Picture:
        if self.frame.format.name not in LUMA_FIRST_FORMATS:
            return self._converted("gray")
        plane = self.frame.planes[0]
        luma = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        luma.flags.writeable = False  # the decoder predicts later frames from this memory
        return self._upright(luma)

    def rgb(self) -> Picture:
        return self._converted("rgb24")

    def _converted(self, pixel_format: str) -> Picture:
        converted = self.converter.reformat(self.frame, format=pixel_format, threads=1)
        return self._upright(np.asarray(converted.to_ndarray(), np.uint8))

    def _upright(self, picture: Picture) -> Picture:
        if width := self.shown_widths.get((self.frame.width, self.frame.height)):
            picture = resize(picture, (width, self.frame.height))
        # frame.side_data would tie the frame into a cycle, and frame.rotation takes a mirror for a half turn.
        matrix = SideDataContainer(self.frame).get(Type.DISPLAYMATRIX)  # type: ignore[call-arg]
        return picture if matrix is None else _oriented(picture, bytes(matrix))


def _oriented(picture: Picture, display_matrix: bytes) -> Picture:
    """The matrix takes (x, y) to (ax + cy, bx + dy). It is rounded to quarter turns and mirrors."""
    a, b, _, c, d = np.frombuffer(display_matrix, np.int32)[:5].tolist()
    if abs(b) > abs(a):
        picture, a, d = picture.swapaxes(0, 1), c, b
    return np.ascontiguousarray(picture[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])
