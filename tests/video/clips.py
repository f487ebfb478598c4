"""Makes small clips whose frames can be told apart after decoding."""

from fractions import Fraction

import av
import numpy as np

from crowdpulse.video.sources import open_source

BITS = 8


def picture(index, width=128, height=96):
    """Moving texture below a row of black and white blocks that spell the index."""
    texture = np.random.default_rng(0).integers(60, 200, (height, width), np.uint8)
    grey = np.roll(texture, index, axis=1)
    grey[: height // 2] = 255 * (index >> (np.arange(width) * BITS // width) & 1)
    return np.dstack([grey] * 3)


def index_of(grey):
    height, width = grey.shape[:2]
    blocks = grey[height // 4, (2 * np.arange(BITS) + 1) * width // (2 * BITS)]
    return sum(1 << bit for bit in range(BITS) if np.mean(blocks[bit]) > 128)


def make_clip(path, count=20, fps=10, *, codec="libx264", pix_fmt="yuv420p", size=(128, 96), **extras):
    """Extras: format, muxer, options, metadata, times, rotation, mirror, pixel_aspect, audio_seconds."""
    with av.open(f"file:{path}", "w", extras.get("format"), extras.get("muxer")) as container:
        container.metadata.update(extras.get("metadata", {}))
        audio = container.add_stream("mp2", 32_000, layout="mono") if "audio_seconds" in extras else None
        if count:
            stream = container.add_stream(codec, fps, {"g": "10", **extras.get("options", {})})
            stream.width, stream.height, stream.pix_fmt = *size, pix_fmt
            stream.codec_context.thread_count = 1
            tick = Fraction(1, 1000 if "times" in extras else fps)
            stream.codec_context.time_base = tick
            if "rotation" in extras:
                stream.set_display_rotation(extras["rotation"], hflip=extras.get("mirror", False))
            if "pixel_aspect" in extras:
                stream.codec_context.sample_aspect_ratio = Fraction(extras["pixel_aspect"])
            for index, seconds in enumerate(extras.get("times", np.arange(count) / fps)):
                frame = av.VideoFrame.from_ndarray(picture(index, *size), "rgb24")
                frame.pts, frame.time_base = round(seconds / tick), tick
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        if audio:
            silence = np.zeros((1, 32_000 * extras["audio_seconds"]), np.int16)
            sound = av.AudioFrame.from_ndarray(silence, "s16", "mono")
            sound.sample_rate, sound.pts = 32_000, 0
            container.mux(audio.encode(sound) + audio.encode(None))
    return path


def read(path, fps=None):
    """(the index shown in each frame, each frame's time, the finished source)."""
    with open_source(str(path), fps) as source:
        frames = [(index_of(frame.grey()), frame.time_seconds) for frame in source.frames()]
    return [index for index, _ in frames], [seconds for _, seconds in frames], source
