"""One event, as the site remembers it."""

from dataclasses import dataclass, field
from typing import Literal

from crowdpulse.report import words
from crowdpulse.site.alerts import Json, utc_text
from crowdpulse.v1 import decision_pb2 as pb

Lesson = Literal["", "teaching", "taught", "forgetting"]


@dataclass(slots=True)
class Event:
    """Times are seconds since 1970."""

    id: str
    camera_id: str
    start_time: float
    end_time: float | None = None
    kind: str = ""
    reason: str = ""
    peak_score: float = 0.0
    zones: list[str] = field(default_factory=list)
    interrupted: bool = False
    """It ended because the camera could no longer be judged, not because the crowd calmed down."""
    resumed: int = 0
    """How many times it was found to be going on after it had been interrupted."""
    alerted: bool = False
    acknowledged: bool = False
    lesson: Lesson = ""
    """How far marking it as a false alarm, or undoing that, has come."""
    lesson_error: str = ""

    def follow(self, news: pb.Event) -> None:
        self.kind, self.reason = words.kind_name(news.kind).replace(" ", "_"), news.reason
        self.peak_score, self.zones = round(news.peak_score, 2), list(news.zones)

    def to_json(self, page_url: str | None) -> Json:
        return {
            "id": self.id,
            "kind": self.kind,
            "reason": self.reason,
            "zones": self.zones,
            "peak_score": self.peak_score,
            "start_time": utc_text(self.start_time),
            "end_time": None if self.end_time is None else utc_text(self.end_time),
            "interrupted": self.interrupted,
            "resumed": self.resumed,
            "url": page_url and f"{page_url.rstrip('/')}/#event/{self.id}",
        }
