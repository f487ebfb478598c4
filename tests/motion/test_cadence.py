import numpy as np
import pytest

from crowdpulse.motion.cadence import Cadence


def errors(true_seconds, stamped_seconds, frames):
    """The span that is believed, over the true one, while people keep their pace."""
    cadence, ratios = Cadence(), []
    for true, stamped, count in zip(true_seconds, stamped_seconds, frames, strict=True):
        believed = cadence.true_span(stamped, count)
        cadence.observe(np.full(50, true / believed, np.float32), believed)
        ratios.append(believed / true)
    return np.array(ratios)


@pytest.mark.parametrize("seed", range(5))
def test_frames_that_are_stamped_late_are_timed_by_their_count(seed):
    lateness = np.random.default_rng(seed).uniform(0, 0.06, 61)
    ratios = errors([0.1] * 60, 0.1 + np.diff(lateness), [3] * 60)
    assert ratios[20:] == pytest.approx(1, abs=0.07)


@pytest.mark.parametrize("seed", range(5))
def test_a_rate_that_varies_is_timed_by_its_stamps(seed):
    seconds = np.random.default_rng(seed).uniform(0.09, 0.25, 60)
    ratios = errors(seconds, seconds, [1] * 60)
    assert ratios[10:] == pytest.approx(1)
    assert ratios.min() >= 1 - 1e-9


@pytest.mark.parametrize("fps", [5, 6, 7.5, 8.5])
def test_a_padded_camera_is_timed_by_the_count_of_its_new_pictures(fps):
    cadence, ratios, last_tick = Cadence(), [], 0
    for tick in range(1, 80):
        if int(tick * fps / 10) == int(last_tick * fps / 10):
            cadence.repeated()
            continue
        believed = cadence.true_span((tick - last_tick) / 10, 3 * (tick - last_tick))
        cadence.observe(np.full(50, 1 / fps / believed, np.float32), believed)
        ratios.append(believed * fps)
        last_tick = tick
    assert ratios[20:] == pytest.approx(np.ones(len(ratios) - 20), abs=0.07)
