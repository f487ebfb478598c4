"""Watches for the camera being turned to another view."""

from crowdpulse.motion.change import Pair
from crowdpulse.motion.landmarks import Landmarks
from crowdpulse.motion.meter import Reading
from crowdpulse.motion.outlook import Outlook
from crowdpulse.stage.interface import unnest
from crowdpulse.stage.views import Views

NEW_VIEW_AFTER_SECONDS = 10.0  # an operator who pans away and back should not cost a relearning
DOUBT_TICKS = 5  # if a crowd hides the landmarks for this long, the view is taken to be the same


class ViewWatch:
    """The view is checked only after something that could have changed it, so dusk or a crowd never does."""

    def __init__(self, views: Views[Outlook]) -> None:
        self._views = views
        self._doubt_ticks = DOUBT_TICKS
        self._strange_seconds: float | None = None

    @property
    def strange(self) -> bool:
        return self._strange_seconds is not None

    def known(self, reading: Reading, elapsed_seconds: float) -> bool:
        """False while the view is strange. One that stays so becomes a new view, which is learned."""
        if reading.blind_cause or (reading.pair and reading.pair.upheaval):
            self._doubt_ticks = DOUBT_TICKS
        if reading.blind_cause:
            return True
        if reading.pair and (self._doubt_ticks or self.strange):
            self._check(reading.pair)
        if self._strange_seconds is not None:
            self._strange_seconds += elapsed_seconds
            if self._strange_seconds >= NEW_VIEW_AFTER_SECONDS:
                self._views.switch(max([self._views.number, *self._views.earlier]) + 1)
                self._strange_seconds = None
        return not self.strange

    def _check(self, pair: Pair) -> None:
        recognised = self._views.current.landmarks.recognises(pair.cells, pair.change.cells)
        if recognised is None:
            self._doubt_ticks = max(self._doubt_ticks - 1, 0)
        elif recognised or self._turned_back(pair):
            self._doubt_ticks, self._strange_seconds = 0, None
        elif self._strange_seconds is None:
            self._strange_seconds = 0.0

    def _turned_back(self, pair: Pair) -> bool:
        for number, arrays in self._views.earlier.items():
            landmarks = Landmarks()
            landmarks.restore(unnest("landmarks", arrays))
            if landmarks.recognises(pair.cells, pair.change.cells):
                self._views.switch(number)
                return True
        return False
