"""What the links of one camera share: its limits, and its place in a convoy."""

from collections.abc import Callable

from crowdpulse.serving.convoy import Convoy, Departures, Parcel
from crowdpulse.stage.interface import VERDICT_LAG_TICKS
from crowdpulse.stage.presets import DEFAULT, PAPER
from crowdpulse.v1 import gateway_pb2 as pb

TICKS_PER_REQUEST = {DEFAULT.name: VERDICT_LAG_TICKS, PAPER.name: VERDICT_LAG_TICKS // 2}
"""All that can be in flight, but for the paper's descriptors, which would not fit in one message."""


class Route:
    def __init__(
        self, settings: pb.StreamSettings, preset: str, deadline_seconds: float, departures: Departures
    ) -> None:
        self.camera_id, self.live = settings.camera_id, settings.mode == pb.MODE_LIVE
        self.from_checkpoint = bool(settings.checkpoint.profile)
        self.deadline_seconds, self.ticks_per_request = deadline_seconds, TICKS_PER_REQUEST[preset]
        self.packers: list[Callable[[], Parcel | None]] = []
        """Of each link: gives the ticks that it has not yet sent."""
        self._departures = departures
        self._convoy: Convoy | None = None
        # A file fills its own messages, and the paper's ticks are too slow to wait behind.
        self._shares = self.live and preset == DEFAULT.name
        if self._shares:
            departures.cameras.add(self)

    def dispatch(self, first_hop: bool) -> None:
        """Sends what every link holds, so that they all work while one is waited for."""
        parcels = [parcel for pack in self.packers if (parcel := pack())]
        if not parcels:
            return
        if first_hop:
            self._convoy = self._departures.next_convoy() if self._shares else None
        elif self._convoy:
            self._convoy = self._convoy.onward
        riding = [parcel for parcel in parcels if self._convoy and parcel.may_share]
        for parcel in parcels:
            if parcel not in riding:
                parcel.send_alone()
        if self._convoy and not self._convoy.board(riding, self.deadline_seconds):
            self._convoy = None
            for parcel in riding:
                parcel.send_alone()

    def close(self) -> None:
        self.packers.clear()
        self._departures.cameras.discard(self)
