"""Causal filters over a statistic's last few ticks."""

from collections import deque

SLOW_TICK_SECONDS = 0.18
SLOW_TICK_GROWTH = 1.5  # with more, its dropped frames raise events


def allowed_growth(span_seconds: float) -> float:
    """By which a crowd's statistic is believed to have grown in one tick. A slow camera cannot wait for the next."""
    return SLOW_TICK_GROWTH if span_seconds >= SLOW_TICK_SECONDS else 1.0


class Majority:
    """The median of the last few ticks, which passes a level exactly when most of them do."""

    def __init__(self, ticks: int) -> None:
        self._recent = deque([0.0] * ticks, maxlen=ticks)

    def update(self, value: float) -> float:
        self._recent.append(value)
        return sorted(self._recent)[len(self._recent) // 2]


class Mostly:
    """What a statistic has reached for more than half of the last few seconds, whatever the tick rate."""

    def __init__(self, seconds: float) -> None:
        self._window_seconds = seconds
        self._now_seconds = 0.0
        self._recent: deque[tuple[float, float, float]] = deque()
        """Each tick's value, length and end."""

    def update(self, value: float, elapsed_seconds: float) -> float:
        self._now_seconds += elapsed_seconds
        if value > 0 and elapsed_seconds > 0:
            self._recent.append((value, elapsed_seconds, self._now_seconds))
        while self._recent and self._recent[0][2] <= self._now_seconds - self._window_seconds + 1e-6:
            self._recent.popleft()
        reached_seconds = 0.0
        for level, seconds, _ in sorted(self._recent, reverse=True):
            if (reached_seconds := reached_seconds + seconds) > self._window_seconds / 2:
                return level
        return 0.0


class Sustained:
    """What a statistic has held for some ticks running. A camera that drops a frame doubles every speed for one."""

    def __init__(self, ticks: int) -> None:
        self._recent = deque([0.0] * ticks, maxlen=ticks)
        self._held = 0.0

    def update(self, value: float, growth: float = 1.0) -> float:
        """It rises at once and falls by halves, so that one poor measurement is no dip."""
        self._recent.append(value)
        held = min(value, growth * min(self._recent))
        self._held = max(held, (held + self._held) / 2)
        return self._held
