"""Turns a source's frames into the messages that a gateway wants."""

from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.video.base import MissingFrame, SourceFrame
from crowdpulse.video.sampling import Ticker, shrink


class FrameEncoder:
    """Only ticks are converted, shrunk and given pixels."""

    def __init__(self, plan: pb.StreamPlan) -> None:
        self._plan = plan
        self._ticker = Ticker(plan.tick_gap_seconds)
        self.source_pixels = 0
        """Width times height of the last tick, before it was shrunk."""

    def encode(self, frame: SourceFrame) -> pb.Frame:
        message = pb.Frame(time_seconds=frame.time_seconds)
        if frame.capture_time is not None:
            message.capture_time.FromDatetime(frame.capture_time)
        if isinstance(frame, MissingFrame):
            message.offline_reason = frame.reason
        elif self._ticker.take(frame.time_seconds):
            colour = self._plan.colour
            full = frame.rgb() if colour else frame.grey()
            self.source_pixels = full.shape[0] * full.shape[1]
            picture = shrink(full, self._plan.long_side_pixels, colour)
            message.raw.height_pixels, message.raw.width_pixels = picture.shape[:2]
            message.raw.format = pb.PIXEL_FORMAT_RGB if colour else pb.PIXEL_FORMAT_GREY
            message.raw.data = picture.tobytes()
        return message
