"""The packaged default model in staged scenes, through the whole pipeline."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from crowdpulse.evaluation.footage import watch
from crowdpulse.evaluation.markdown import markdown
from crowdpulse.gateway.links import in_process
from crowdpulse.scoring.models import Models
from crowdpulse.training.grid import scenes
from crowdpulse.training.grid.clips import PATTERN_OF
from crowdpulse.training.jobs import Job
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.v1.gateway_pb2 import StreamSettings
from crowdpulse.video.base import SourceFrame

SCENES = 24


def ticks(frames: Iterable[SourceFrame]) -> list[pb.Decision]:
    """The decisions on analysed frames, from a new camera on which the grid runs alone."""
    decisions = watch(frames, StreamSettings(methods=["grid"]), in_process(Models()), None)
    return [decision for decision in decisions if decision.handling == pb.HANDLING_ANALYSED]


def most_named(decisions: list[pb.Decision]) -> int:
    return Counter(decision.pattern for decision in decisions).most_common(1)[0][0]


def both_named(seed: int) -> bool:
    """Whether, at the clip's end, the two largest groups have the right patterns."""
    groups = sorted(ticks(scenes.two_groups(seed).frames())[-1].groups[:2], key=lambda group: group.left)
    return [group.pattern for group in groups] == [
        PATTERN_OF[one] for one in scenes.PAIRS[seed % len(scenes.PAIRS)]
    ]


def peak_score(frames: Iterable[SourceFrame]) -> float:
    return max(decision.score for decision in ticks(frames))


def staged_checks(job: Job) -> Iterator[str]:
    seeds = range(job.seed * SCENES, job.seed * SCENES + (1 if job.quick else SCENES))
    job.progress("Watching staged scenes", 0)
    packed = [
        most_named(ticks(scenes.packed_flow(seed).frames())) == pb.PATTERN_ONE_WAY for seed in seeds[::4]
    ]
    counts = {
        "Two groups, both named": [both_named(seed) for seed in seeds],
        "A packed flow is one-way": packed,
    }
    yield "## The packaged model in staged scenes"
    yield markdown(("Scene", "Right"), ((name, f"{sum(oks)}/{len(oks)}") for name, oks in counts.items()))
    job.progress("Watching staged scenes", 0.3)
    ways = [(seed, 1 - 2 * (seed % 2)) for seed in seeds[: SCENES // 4]]
    clips = {
        "A change of routine": [scenes.change_of_routine(seed) for seed in seeds[: SCENES // 2]],
        "4–6 people part or meet at 1.3 m/s": [scenes.walk_apart(s, 4 + s % 3, 1.3 * way) for s, way in ways],
        "20–40 people do so at 1.7 m/s": [
            scenes.walk_apart(s, 20 + 10 * (s % 3), 1.7 * way) for s, way in ways
        ],
    }
    peaks = {name: [peak_score(clip.frames()) for clip in some] for name, some in clips.items()}
    rows = (
        (name, str(len(scores)), *(f"{value:.2f}" for value in np.percentile(scores, [0, 50, 100])))
        for name, scores in peaks.items()
    )
    yield markdown(("Peak score, after 10 s of learning", "Clips", "Lowest", "Median", "Highest"), rows)
