import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdpulse.gateway.fusion import fuse
from crowdpulse.scoring.interface import Finding
from crowdpulse.scoring.registry import METHODS
from crowdpulse.v1 import decision_pb2 as pb


def fused(**scores):
    return fuse({name: Finding(score) for name, score in scores.items()}).score


@settings(max_examples=100, derandomize=True)
@given(
    st.fixed_dictionaries(
        {"place": st.floats(0, 50)}, optional=dict.fromkeys(METHODS.keys() - {"place"}, st.floats(0, 50))
    )
)
def test_no_method_can_talk_a_leader_down(scores):
    assert fused(**scores) >= scores["place"] - 1e-9


def test_a_method_that_errs_alone_raises_no_alarm():
    assert fused(place=0.1, hosf=2) < fused(place=0.1, must=2) < 1


def test_support_tips_a_leader_that_leans():
    assert fused(place=0.8, must=2) > 1


def test_tracks_that_agree_with_the_flow_count_for_more_than_another_reading_of_it():
    assert fused(place=0.85, must=1) < 1 < fused(place=0.85, paths=1)


def test_without_a_leader_the_highest_counts():
    assert fused(hosf=1.2, must=0.3) == pytest.approx(1.2)


def test_a_surge_is_named_by_its_pattern_and_a_fast_mover_is_not():
    pattern = Finding(0.2, pb.KIND_DISPERSAL, "scattering")
    assert fuse({"grid": pattern, "place": Finding(2, pb.KIND_SURGE, "fast")}).kind == pb.KIND_DISPERSAL
    assert fuse({"grid": pattern, "place": Finding(2, pb.KIND_FAST_MOVER, "fast")}).kind == pb.KIND_FAST_MOVER


def test_a_clear_pattern_names_even_a_fast_mover():
    pattern = Finding(0.8, pb.KIND_GATHERING, "converging")
    assert fuse({"grid": pattern, "place": Finding(2, pb.KIND_FAST_MOVER, "fast")}).kind == pb.KIND_GATHERING
