"""Reads the picture out of a Frame message."""

import io

import cv2
import numpy as np

from crowdpulse.errors import InputError
from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.video.sampling import Picture

MAX_FRAME_PIXELS = 8192 * 4320
MIN_SIDE_PIXELS = 16
PNG_SIGNATURE = b"\x89PNG"
BROKEN = "it is not a whole JPEG or PNG. Send a complete file, or raw pixels."
PIXEL_CONTENTS = ("raw", "encoded")
CHANNELS = {pb.PIXEL_FORMAT_GREY: 1, pb.PIXEL_FORMAT_RGB: 3}


def has_pixels(frame: pb.Frame) -> bool:
    return frame.WhichOneof("content") in PIXEL_CONTENTS


def read_picture(frame: pb.Frame, colour: bool) -> Picture:
    """Grey or RGB, at the size it was sent."""
    return _raw(frame.raw) if frame.HasField("raw") else _decoded(frame.encoded, colour)


def _raw(image: pb.RawImage) -> Picture:
    width, height, data = image.width_pixels, image.height_pixels, image.data
    _check_size(width, height)
    if image.format not in CHANNELS:
        raise InputError("its pixel format is not known. Set PIXEL_FORMAT_GREY or PIXEL_FORMAT_RGB.")
    channels = CHANNELS[image.format]
    stride = image.stride_bytes or width * channels
    if stride < width * channels:
        raise InputError(
            f"its stride of {stride} bytes is less than a row of {width * channels}. Correct it."
        )
    if not stride * (height - 1) + width * channels <= len(data) <= stride * height:
        raise InputError(
            f"it has {len(data)} bytes, but {width}x{height} pixels at {stride} bytes a row take "
            f"{stride * height}. Check the size, format and stride."
        )
    picture: Picture = np.ndarray((height, width, channels), np.uint8, data, strides=(stride, channels, 1))
    return picture[..., 0] if channels == 1 else picture


def _decoded(data: bytes, colour: bool) -> Picture:
    from PIL.JpegImagePlugin import JpegImageFile
    from PIL.PngImagePlugin import PngImageFile

    header_type = PngImageFile if data.startswith(PNG_SIGNATURE) else JpegImageFile
    try:
        with header_type(io.BytesIO(data)) as header:  # reads no pixels
            _check_size(*header.size)
    except (OSError, ValueError, SyntaxError):
        raise InputError(BROKEN) from None
    flags = cv2.IMREAD_COLOR_RGB if colour else cv2.IMREAD_GRAYSCALE
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if picture is None:
        raise InputError(BROKEN)
    return np.asarray(picture, np.uint8)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_FRAME_PIXELS:
        raise InputError(
            f"{width}x{height} is past the limit of {MAX_FRAME_PIXELS:,} pixels. Shrink it before sending."
        )
    if min(width, height) < MIN_SIDE_PIXELS:
        raise InputError(f"{width}x{height} is too small. Send at least {MIN_SIDE_PIXELS} pixels a side.")
