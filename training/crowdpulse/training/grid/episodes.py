"""The packaged default model on real data: people's recorded paths, rendered to video, and the UMN clips."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.random import Generator

from crowdpulse.errors import InputError
from crowdpulse.evaluation.footage import Footage
from crowdpulse.evaluation.labels import Label
from crowdpulse.evaluation.markdown import markdown
from crowdpulse.evaluation.sheets import Row, read_rows
from crowdpulse.simulation import Behaviour, Trajectories
from crowdpulse.training.grid.checks import most_named, ticks
from crowdpulse.training.grid.clips import NAMES, PAPER_BEHAVIOURS, PATTERN_OF, Clip, any_view
from crowdpulse.training.jobs import Job
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.video.sources import open_source
from crowdpulse.video.writer import VideoWriter

NUMBERS = ("time_seconds", "person", "x_metres", "y_metres")
VIEWS = 2
QUICK_EVERY = 12


def read_episodes(path: Path) -> list[tuple[Behaviour, Trajectories]]:
    """Each is centred on the middle of its paths."""
    sightings = defaultdict(list)
    for row in read_rows(path, ("episode", "pattern", *NUMBERS)):
        if row.text("pattern") not in PAPER_BEHAVIOURS:
            raise row.error(f"the pattern is not one of {', '.join(PAPER_BEHAVIOURS)}. Correct it.")
        sightings[row.text("episode"), Behaviour(row.text("pattern"))].append(_numbers(row))
    if not sightings:
        raise InputError(f"{path} has no episodes. Add a row for each sighting.")
    tables = ((behaviour, np.array(rows)) for (_, behaviour), rows in sightings.items())
    return [
        (
            behaviour,
            Trajectories(table[:, 0], table[:, 1].astype(int), table[:, 2:] - table[:, 2:].mean(axis=0)),
        )
        for behaviour, table in tables
    ]


def _numbers(row: Row) -> list[float]:
    try:
        return [float(row.text(column)) for column in NUMBERS]
    except ValueError:
        raise row.error(f"{', '.join(NUMBERS)} must be numbers. Correct them.") from None


def _watched_as_video(behaviour: Behaviour, paths: Trajectories, rng: Generator) -> list[pb.Decision]:
    view = any_view(rng, behaviour, float(paths.times_seconds.max()), float(np.abs(paths.points).max()))
    with TemporaryDirectory() as folder:
        with VideoWriter(video := f"{folder}/episode.mp4", view.fps) as writer:
            for frame in Clip(view, paths).frames():
                writer.write(frame.picture, frame.time_seconds)
        with open_source(video) as source:
            return ticks(source.frames())


def real_paths(job: Job, path: Path) -> Iterator[str]:
    """A video is named by the pattern that most of its ticks have."""
    episodes = read_episodes(path)
    episodes = episodes[::QUICK_EVERY] if job.quick else episodes * VIEWS
    confusion: Counter[tuple[int, int]] = Counter()
    right_ticks = []
    for index, (behaviour, paths) in enumerate(episodes):
        job.progress("Rendering real paths", index / len(episodes))
        decisions = _watched_as_video(behaviour, paths, np.random.default_rng([job.seed, index, VIEWS]))
        confusion[PATTERN_OF[behaviour], most_named(decisions)] += 1
        right_ticks += [decision.pattern == PATTERN_OF[behaviour] for decision in decisions]
    right = sum(confusion[pattern, pattern] for pattern in NAMES)
    yield "## The packaged model on real paths, rendered to video"
    yield (
        f"Accuracy {right / len(episodes):.3f} ({right} of {len(episodes)} videos). "
        f"Per tick, the first two of each video included: {np.mean(right_ticks):.3f}."
    )
    truths = (PATTERN_OF[behaviour] for behaviour in PAPER_BEHAVIOURS)
    rows = ((NAMES[truth], *(str(confusion[truth, named]) for named in NAMES)) for truth in truths)
    yield markdown(("True, named", *NAMES.values()), rows)


def real_video(job: Job, labels_path: Path) -> Iterator[str]:
    footage, rows = Footage(labels_path), []
    for index, clip in enumerate(footage.clips[: 1 if job.quick else None]):
        job.progress("Watching real video", index / len(footage.clips))
        decisions = ticks(footage.frames(clip, clip.spans[-1].end_seconds))
        calm, escape = (
            [decision for decision in decisions if any(span.holds(decision.time_seconds) for span in spans)]
            for spans in (clip.labelled(Label.LEARN, Label.NORMAL), clip.labelled(Label.ABNORMAL))
        )
        milling = sum(decision.pattern in (pb.PATTERN_MIXED, pb.PATTERN_STILL) for decision in calm)
        named = Counter(NAMES.get(decision.pattern, "blind") for decision in escape).most_common()
        rows.append(
            (clip.name, f"{milling}/{len(calm)}", ", ".join(f"{name} {count}" for name, count in named))
        )
    yield "## The packaged model on UMN"
    yield markdown(("Clip", "Normal ticks mixed or still", "Ticks of the escape"), rows)
