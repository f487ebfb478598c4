import itertools
import math
from types import SimpleNamespace

import pytest

from crowdpulse.serving import inbox as module
from crowdpulse.serving.inbox import Inbox, LeaveError

STEP_SECONDS = 0.001


def test_requests_that_come_by_another_way_keep_a_stream_from_idling(monkeypatch):
    inbox, readings = Inbox(3 * STEP_SECONDS, math.inf), itertools.count()
    now = SimpleNamespace(seconds=0.0)

    def wait(_):
        now.seconds += STEP_SECONDS
        if next(readings) < 20:
            assert inbox.keep_open()

    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    monkeypatch.setattr(inbox._changed, "wait", wait)
    with pytest.raises(LeaveError, match="Nothing came"):
        inbox.take()
    assert now.seconds == pytest.approx(23 * STEP_SECONDS, abs=1.5 * STEP_SECONDS)


def test_a_stream_that_is_to_leave_is_not_kept_open():
    aged, drained = Inbox(60, -math.inf), Inbox(60, math.inf)
    drained.close()
    assert (aged.keep_open(), drained.keep_open()) == (False, False)
