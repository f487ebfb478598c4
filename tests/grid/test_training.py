import numpy as np
import pytest

from crowdpulse.artifacts import decode, encode
from crowdpulse.errors import InputError
from crowdpulse.scoring.grid.classifier import Classifier
from crowdpulse.simulation import Behaviour
from crowdpulse.training import jobs
from crowdpulse.training.grid.clips import NAMES, draw_clips
from crowdpulse.training.grid.episodes import read_episodes
from crowdpulse.training.grid.examples import Examples
from crowdpulse.training.grid.fitting import fit, margins
from crowdpulse.training.grid.paths import Script
from crowdpulse.training.jobs import Job
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.writer import VideoWriter


@pytest.mark.parametrize("invariant", [True, False])
@pytest.mark.parametrize("patterns", [(2, 5), (1, 3, 4), (1, 2, 3, 4, 5, 6)])
def test_plain_arrays_agree_with_scikit_learn(patterns, invariant):
    rng = np.random.default_rng(0)
    middles = rng.normal(3, 0.7, (7, 10))
    clips = [(p, rng.normal(middles[p], np.arange(1, 11) / 5, (4, 10))) for p in patterns * 9]
    fitted, unseen = fit(Examples.of(clips), invariant), rng.normal(3, 1.5, (200, 10))
    stored = decode(encode(fitted.classifier().to_artifact("default", {})), "It")
    classifier = Classifier.from_artifact(stored, "default", "it")
    expected = fitted.softmax.predict_proba(margins(fitted.machine, unseen))
    assert classifier.patterns.tolist() == list(patterns)
    np.testing.assert_allclose(classifier.probabilities(unseen.astype(np.float32)), expected, atol=1e-3)


def test_held_out_accuracy_is_not_flattered_by_ticks_of_one_clip():
    rng = np.random.default_rng(0)
    clips = [(1 + index % 2, np.tile(rng.normal(size=30), (5, 1))) for index in range(60)]
    assert fit(Examples.of(clips), invariant=True).held_out_accuracy < 0.7


@pytest.mark.parametrize(
    ("behaviour", "least", "most"),
    [(Behaviour.MILLING, 0.75, 1.33), (Behaviour.EXPLOSION, 1.2, np.inf), (Behaviour.IMPLOSION, 0, 0.83)],
)
def test_only_radial_scripts_grow_or_shrink(behaviour, least, most):
    for seed in range(20):
        paths = Script(behaviour, 80, 4.0, 3.0).paths(np.random.default_rng(seed))
        first, last = (paths.points[np.isclose(paths.times_seconds, at)].std() for at in (0, 3))
        assert least < last / first < most


@pytest.mark.parametrize(("preset", "patterns"), [("default", 6), ("paper", 4)])
def test_trains_on_the_simulator(preset, patterns):
    artifact = jobs.train("grid", Job(preset, quick=True))
    assert len(Classifier.from_artifact(artifact, preset, "it").patterns) == patterns
    assert artifact.metadata["trained_on"] == "simulator"


@pytest.fixture(scope="module")
def own_clips(tmp_path_factory):
    root = tmp_path_factory.mktemp("clips")
    for index, clip in enumerate(draw_clips(5, 8, (Behaviour.EXPLOSION, Behaviour.ONE_WAY), 1.2)):
        folder = root / NAMES[clip.pattern].replace("_", "-").title()
        folder.mkdir(exist_ok=True)
        with VideoWriter(folder / f"{index}.mp4", 10) as writer:
            for frame in clip.frames():
                writer.write(frame.picture, frame.time_seconds)
    (root / "Explosion" / ".DS_Store").touch()
    (root / "notes.txt").touch()
    return root


def test_trains_on_own_clips_and_repeats(own_clips):
    first, second = (jobs.train("grid", Job(data=own_clips)) for _ in range(2))
    assert first.metadata["clips"] == {"explosion": 4, "one_way": 4}
    assert first.arrays["patterns"].tolist() == [pb.PATTERN_EXPLOSION, pb.PATTERN_ONE_WAY]
    assert first.metadata["held_out_accuracy"] > 0.7
    assert encode(first) == encode(second)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({}, "fewer than two patterns"),
        ({"mixed": 3}, "fewer than two patterns"),
        ({"mixed": 3, "riot": 3}, "riot is not named after a pattern"),
        ({"mixed": 3, "still": 0}, "still is empty"),
        ({"mixed": 3, "two_way": 1}, "only 1 of the two_way clips"),
    ],
)
def test_a_bad_folder_is_refused(own_clips, tmp_path, layout, message):
    for name, count in layout.items():
        (tmp_path / name).mkdir()
        for index in range(count):
            (tmp_path / name / f"{index}.mp4").symlink_to(own_clips / "One-Way" / "1.mp4")
    with pytest.raises(InputError, match=message):
        jobs.train("grid", Job(data=tmp_path))


@pytest.mark.parametrize(
    ("run", "options", "message"),
    [
        (jobs.train, {"cells": "7"}, "no setting 'cells'"),
        (jobs.train, {"clips": "many"}, "whole number from 39 to 10000"),
        (jobs.train, {"clips": "5"}, "whole number from 39 to 10000"),
        (jobs.reproduce, {"part": "most"}, "Choose from all, paper"),
    ],
)
def test_a_bad_setting_is_refused(run, options, message):
    with pytest.raises(InputError, match=message):
        run("grid", Job(options=options))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "no episodes"),
        ("a,riot,0,1,0,0", "line 2: the pattern"),
        ("a,one_way,0,1,x,0", "line 2: .* numbers"),
    ],
)
def test_bad_episodes_are_refused(tmp_path, rows, message):
    (tmp_path / "e.csv").write_text(f"episode,pattern,time_seconds,person,x_metres,y_metres\n{rows}")
    with pytest.raises(InputError, match=message):
        read_episodes(tmp_path / "e.csv")


def test_reproduces_without_real_data():
    tables = jobs.reproduce("grid", Job("paper", quick=True))
    for part in (
        "| Static 5×5",
        "| Dynamic, different position",
        "| No stretch",
        "Two groups",
        "was left out",
    ):
        assert part in tables
