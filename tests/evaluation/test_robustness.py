from dataclasses import replace
from pathlib import Path

import pytest

from crowdpulse.evaluation.disturbances import Disturbance
from crowdpulse.evaluation.excerpts import placements
from crowdpulse.evaluation.labels import Clip, Label, Span
from crowdpulse.evaluation.outcomes import Outcome
from crowdpulse.evaluation.robustness import Robustness
from crowdpulse.evaluation.trials import mark
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.v1.gateway_pb2 import StreamSettings

INCIDENT = Span(10, 13, Label.ABNORMAL)
CLIP = Clip("a", Path("a"), "c", (Span(0, 2, Label.LEARN), Span(2, 9.5, Label.NORMAL), INCIDENT))


def marked(disturbance, alarm_seconds=None, blind=(0, 0)):
    decisions = [pb.Decision(time_seconds=tenth / 10, state=pb.STATE_NORMAL) for tenth in range(130)]
    for decision in decisions:
        if blind[0] <= decision.time_seconds < blind[1]:
            decision.state = pb.STATE_BLIND
        if decision.time_seconds == alarm_seconds:
            decision.event.phase = pb.PHASE_START
    return mark(CLIP, INCIDENT, "somewhere", disturbance, decisions)


@pytest.mark.parametrize(
    ("disturbance", "alarm_seconds", "caught", "missed"),
    [
        (Disturbance("rain", 1, 5), 11.0, True, False),
        (Disturbance("rain", 1, 5), 11.1, False, True),
        (Disturbance("rain", 1, 5), 6.0, False, True),
        (Disturbance("black", 1, 5), 11.1, False, True),
        (Disturbance("black", 1, 10.1), 12.5, True, False),  # the view returns at 11.6
        (Disturbance("black", 1, 10.1), 12.7, False, True),
        (Disturbance("black", 1, 11.2), 12.8, False, True),  # it had its second before the view was lost
        (Disturbance("black", 1, 9, 5), None, False, False),  # hidden to its end
    ],
)
def test_a_catch_is_due_a_second_after_the_incident_can_be_seen(disturbance, alarm_seconds, caught, missed):
    trial = marked(disturbance, alarm_seconds)
    assert (trial.caught, trial.missed) == (caught, missed)


@pytest.mark.parametrize(
    ("blind", "normal", "needless"), [((0, 0), 13, 0), ((5.2, 6.5), 0, 0), ((5.5, 7), 3, 5)]
)
def test_blindness_is_set_against_the_truth(blind, normal, needless):
    trial = marked(Disturbance("black", 1, 5), blind=blind)
    assert (trial.unseeing_frames, trial.normal_unseeing_frames) == (15, normal)
    assert trial.needlessly_blind_frames == needless


def test_start_times():
    assert list(placements(CLIP)) == [(INCIDENT, {"well before": 4, "just before": 8.5, "during": 10.1})]
    calm = replace(CLIP, spans=(Span(10, 110, Label.NORMAL),))
    assert [starts for _, starts in placements(calm)] == [{"early": 20}, {"midway": 50}, {"late": 80}]


def test_a_failure_that_clean_footage_has_too_is_not_the_disturbances():
    def outcome(alarm_seconds):
        return Outcome("rain", 1, (marked(Disturbance("rain"), alarm_seconds),))

    assert outcome(None).worse_than(outcome(10.2))
    assert not outcome(None).worse_than(outcome(None))
    assert not outcome(6.0).worse_than(outcome(6.3))
    assert outcome(4.0).worse_than(outcome(6.3))


@pytest.mark.parametrize(("limit", "expected"), [(0, 0.25), (1.3, 1.5), (2, 2), (4.5, 5), (9, None)])
def test_the_search_finds_the_first_strength_that_fails(limit, expected):
    class Known(Robustness):
        def __init__(self):
            pass

        def measure(self, kinds, strengths=(-1,)):
            return [
                Outcome(kinds[0], 1, (marked(Disturbance("rain"), 12.0 if strengths[0] >= limit else 10.0),))
            ]

    assert Known().breaking_strength("rain") == expected


def test_real_trials_are_on_the_clock_of_the_video(escape_labels, connect):
    robustness = Robustness(escape_labels, StreamSettings(methods=["place"]), connect, keep_decisions=True)
    clean, black, clock = robustness.measure(["none", "black", "clock"], [1])
    assert [len(outcome.trials) for outcome in (clean, black, clock)] == [3, 3, 1]
    assert (clean.figures()["incidents_caught"], clean.failures) == (3, [])
    blind = [d.time_seconds for d in black.trials[0].decisions if d.blind_cause == pb.BLIND_CAUSE_OBSCURED]
    assert (black.trials[0].disturbance.start_seconds, blind[0]) == pytest.approx((8, 8), abs=0.15)
