import numpy as np
import pytest

from crowdpulse.motion.records import Particles
from crowdpulse.motion.scenery import Scenery

SHAPE = (30, 40)
TREE = np.s_[:6, :6]


def after(*spells):
    """How surely the tree is scenery. Each spell is its seconds, and the share of each 4 s that the tree moves."""
    scenery, changed = Scenery(SHAPE), np.zeros(SHAPE, bool)
    for seconds, share in spells:
        for tick in range(seconds * 2):
            changed[TREE] = tick % 8 < 8 * share
            scenery.learn(changed, Particles.none(*SHAPE), 0.5)
    restored = Scenery(SHAPE)
    restored.restore(scenery.snapshot())
    assert np.array_equal(restored.fit()[0], scenery.fit()[0])
    return scenery.fit()[0][2, 2]


@pytest.mark.parametrize(
    ("spells", "expected"),
    [
        ([(8, 1)], 1),
        ([(600, 1), (3600, 0)], 1),
        ([(3600, 0), (600, 1)], 1),
        ([(600, 0.5)], 0),
        ([(60, 0), (5, 1)], 0),
    ],
    ids=["from the start", "then a calm night", "after a calm night", "a busy lane", "someone who lingers"],
)
def test_what_never_rests_while_it_moves_is_scenery(spells, expected):
    assert after(*spells) == pytest.approx(expected)
