import subprocess
import sys

import numpy as np
import pytest

from crowdpulse.artifacts import Artifact
from crowdpulse.errors import InputError
from crowdpulse.scoring.grid.rarity import HARMLESS_SCORE
from crowdpulse.scoring.grid.scorer import MAJORITY_TICKS, GridScorer
from crowdpulse.scoring.models import Model, packaged_model
from crowdpulse.v1 import decision_pb2 as pb
from tests.grid.clouds import described, disc, observation, settings


def new_scorer(preset="default", usual=None, **more):
    scorer = GridScorer(settings(preset, **more), packaged_model("grid", preset))
    if usual is not None:
        seen = described(observation(usual))
        for _ in range(100):
            scorer.learn(scorer.score(seen)[1])
    return scorer


def settled(scorer, *crowds, preset="default"):
    seen = described(observation(*crowds), preset)
    return [scorer.score(seen)[0] for _ in range(MAJORITY_TICKS)][-1]


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("place", [(40, 30, 20), (14, 45, 10)])
@pytest.mark.parametrize(
    ("heading", "pattern", "kind"),
    [
        ("explosion", pb.PATTERN_EXPLOSION, pb.KIND_DISPERSAL),
        ("implosion", pb.PATTERN_IMPLOSION, pb.KIND_GATHERING),
        ("right", pb.PATTERN_ONE_WAY, 0),
        ("down", pb.PATTERN_ONE_WAY, 0),
        ("both ways", pb.PATTERN_TWO_WAY, 0),
    ],
)
def test_names_the_pattern(preset, place, heading, pattern, kind):
    finding = settled(new_scorer(preset), disc(heading, *place), preset=preset)
    assert (finding.notes.pattern, finding.kind, bool(finding.reason)) == (pattern, kind, bool(kind))
    assert 0.5 < finding.notes.pattern_confidence <= 1


@pytest.mark.parametrize(("blind_cause", "confidence"), [(0, 1), (pb.BLIND_CAUSE_SETTLING, 0)])
def test_an_empty_scene_is_still_and_sure_only_if_seen(blind_cause, confidence):
    finding, _ = new_scorer(usual=disc("right")).score(described(observation(blind_cause=blind_cause)))
    assert (finding.notes.pattern, finding.notes.pattern_confidence) == (pb.PATTERN_STILL, confidence)
    assert finding.score == 0


def test_a_usual_explosion_is_named_but_does_not_alarm():
    crowd = disc("explosion")
    usual, rare = (settled(new_scorer(usual=seen), crowd) for seen in (crowd, disc("right")))
    assert usual.kind == rare.kind == pb.KIND_DISPERSAL
    assert usual.score < 1 < 2 < rare.score
    np.testing.assert_allclose(rare.regions, [[28 / 80, 18 / 60, 25 / 80, 25 / 60, rare.score]], atol=0.04)


def test_a_new_flow_is_rare_but_harmless():
    scorer = new_scorer(usual=disc("both ways"))
    assert settled(scorer, disc("both ways")).score == 0
    assert 0.2 < settled(scorer, disc("right", radius=28, pace=2)).score <= HARMLESS_SCORE


@pytest.mark.parametrize("radius", [10, 20, 28])
@pytest.mark.parametrize("pace", [2, 3])
def test_a_flow_at_a_run_is_still_one_way(radius, pace):
    assert settled(new_scorer(), disc("right", radius=radius, pace=pace)).notes.pattern == pb.PATTERN_ONE_WAY


def test_one_tick_of_explosion_scores_little():
    finding, _ = new_scorer(usual=disc("right")).score(described(observation(disc("explosion"))))
    assert finding.score <= HARMLESS_SCORE


def test_a_group_that_converges_beside_a_flow_is_named_and_scored():
    finding = settled(
        new_scorer(usual=disc("right")), disc("implosion", 12, 30, 11, pace=1.3), disc("down", 58, 30, 21)
    )
    assert [group.pattern for group in finding.notes.groups] == [pb.PATTERN_ONE_WAY, pb.PATTERN_IMPLOSION]
    assert (finding.kind, finding.reason) == (pb.KIND_GATHERING, "a group is converging on one spot")
    assert finding.score > 1
    assert finding.regions[0, 0] + finding.regions[0, 2] < 0.35


@pytest.mark.parametrize("overlay", [False, True])
def test_the_grid_is_given_when_asked_for(overlay):
    grid = settled(new_scorer(include_overlay=overlay), disc("right", 20, 45)).notes.grid
    assert len(grid.x) == len(grid.y) == 4 * overlay
    if overlay:
        assert (np.mean(grid.x), np.mean(grid.y)) == pytest.approx((20.5 / 80, 45.5 / 60), abs=0.02)


def test_a_restored_scorer_scores_alike():
    taught, restored = new_scorer(usual=disc("explosion")), new_scorer()
    restored.restore(taught.snapshot())
    for crowd in (disc("explosion"), disc("right")):
        assert settled(restored, crowd).score == settled(taught, crowd).score > 0


@pytest.mark.parametrize("artifact", [Artifact(), packaged_model("grid", "paper").artifact])
def test_a_model_of_other_features_is_refused(artifact):
    with pytest.raises(InputError, match=r"grid@2 was not trained on .* crowdpulse train grid"):
        GridScorer(settings(), Model("grid@2", artifact))


def test_scoring_imports_no_training_library():
    code = (
        "import sys, crowdpulse.scoring.grid.scorer; print({'sklearn', 'scipy', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
