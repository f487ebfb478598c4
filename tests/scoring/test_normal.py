from dataclasses import dataclass

import numpy as np
import pytest

from crowdpulse.scoring.calibration import Limits
from crowdpulse.scoring.normal import Normal, Regimen


@dataclass(frozen=True)
class Centre:
    mean: np.ndarray


def new(growth=1.0, min_rows=1):
    regimen = Regimen(20, min_rows, growth, Limits(1, 1, 2))
    return Normal(regimen, 1, Centre, lambda rows: Centre(rows.mean(axis=0)))


def teach(normal, seconds):
    """The seconds at which it refits."""
    refits = []
    for second in seconds:
        before = normal.fitted
        normal.sample.add(np.float32([[second]]))
        normal.advance(1)
        refits += [second] * (normal.fitted is not before)
    return refits


@pytest.mark.parametrize(
    ("growth", "min_rows", "refits"),
    [(1, 1, [1, 2, 4, 8, 16, 32, 64, 128, 248, 368]), (2, 5, [5, 15, 45, 135, 255, 375]), (1, 21, [])],
)
def test_refits_grow_rarer_up_to_a_limit(growth, min_rows, refits):
    assert teach(new(growth, min_rows), range(1, 400)) == refits


@pytest.mark.parametrize("cut", [0, 7, 50])
def test_a_restored_normal_goes_on_as_the_original_does(cut):
    original, restored = new(), new()
    teach(original, range(cut))
    restored.restore(original.snapshot())
    assert teach(restored, range(cut, 150)) == teach(original, range(cut, 150))
    np.testing.assert_equal(restored.snapshot(), original.snapshot())
