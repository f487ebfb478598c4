"""Who counts as going against the flow."""

from crowdpulse.simulation import Behaviour, Incident, Scenario, simulate
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.v1.gateway_pb2 import MODE_LIVE
from crowdpulse.video.base import ArrayFrame
from tests.scenes import events, states, watch


def watched(seed, incident, **scene):
    scenario = Scenario(
        seed, incident.end_seconds, 10, normal=Behaviour.ONE_WAY, incidents=(incident,), colour=False, **scene
    )
    frames = (ArrayFrame(frame.time_seconds, None, frame.picture) for frame in simulate(scenario))
    return watch(frames, mode=MODE_LIVE, methods=["place"])


def test_a_flow_that_halts_is_no_counterflow():
    assert states(watched(43004, Incident(Behaviour.STANDING, 35, 5), people=25), 11) == {"NORMAL"}


def test_a_distant_group_that_walks_towards_a_low_camera_is_seen():
    (event,) = events(watched(42201, Incident(Behaviour.WRONG_WAY, 70, 10), people=34))
    assert event.kind == pb.KIND_COUNTERFLOW
    assert event.start_seconds > 70
