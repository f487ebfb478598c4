"""Short clips of normal life to train on: the simulator's, or the user's own."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from crowdpulse.simulation import Behaviour, Scenario, simulate
from crowdpulse.stage.presets import PRESETS, Preset
from crowdpulse.training.listing import visible_entries
from crowdpulse.training.must.recipe import Recipe
from crowdpulse.video.folders import IMAGE_SUFFIXES
from crowdpulse.video.sampling import Picture, Ticker, shrink
from crowdpulse.video.sources import open_source

ROUTINES = (Behaviour.MILLING, Behaviour.TWO_WAY, Behaviour.MILLING, Behaviour.ONE_WAY, Behaviour.STANDING)
PEOPLE = (3, 50)
PERSON_PIXELS = (20, 80)
MAX_COVER_SQUARE_PIXELS = 120_000  # people times height squared: a close view holds fewer
MAX_FPS = 30.0
SLOW_CAMERA_SHARE = 0.85  # of the tick rate, which is a ceiling


@dataclass(frozen=True)
class Clip:
    """The ticks of one camera, at the working size."""

    times_seconds: tuple[float, ...]
    pictures: tuple[Picture, ...]


def normal_clips(recipe: Recipe, footage: Path | None, seed: int) -> Iterator[Clip]:
    if footage is None:
        return _simulated(recipe, seed)
    return islice(_recorded(recipe, footage), recipe.clips)


def _simulated(recipe: Recipe, seed: int) -> Iterator[Clip]:
    preset, random = PRESETS[recipe.preset], np.random.default_rng(seed)
    for number in range(recipe.clips):
        height = math.exp(random.uniform(*np.log(PERSON_PIXELS)))
        most = min(PEOPLE[1], MAX_COVER_SQUARE_PIXELS / height**2)
        scenario = Scenario(
            seed=int(random.integers(2**31)),
            seconds=recipe.clip_seconds,
            fps=min(SLOW_CAMERA_SHARE / preset.tick_gap_seconds, MAX_FPS),
            normal=ROUTINES[number % len(ROUTINES)],
            people=round(random.uniform(PEOPLE[0], most)),
            person_pixels=height,
            colour=preset.colour,
        )
        yield _clip((frame.time_seconds, frame.picture) for frame in simulate(scenario))


def _recorded(recipe: Recipe, footage: Path) -> Iterator[Clip]:
    """An equal number of clips from the start of each recording."""
    recordings = _recordings(footage)
    for recording in recordings:
        spells = groupby(
            _ticks(recording, PRESETS[recipe.preset]), lambda tick: tick[0] // recipe.clip_seconds
        )
        for _, ticks in islice(spells, math.ceil(recipe.clips / len(recordings))):
            yield _clip(ticks)


def _recordings(footage: Path) -> list[Path]:
    """A video, a folder of images, or a folder of those."""
    entries = visible_entries(footage) if footage.is_dir() else []
    if not entries or any(entry.suffix.lower() in IMAGE_SUFFIXES for entry in entries):
        return [footage]
    return entries


def _ticks(recording: Path, preset: Preset) -> Iterator[tuple[float, Picture]]:
    ticker = Ticker(preset.tick_gap_seconds)
    with open_source(str(recording)) as source:
        for frame in source.frames():
            if ticker.take(frame.time_seconds):
                picture = frame.rgb() if preset.colour else frame.grey()
                yield frame.time_seconds, shrink(picture, preset.long_side_pixels, preset.colour).copy()


def _clip(ticks: Iterable[tuple[float, Picture]]) -> Clip:
    times_seconds, pictures = zip(*ticks, strict=True)
    return Clip(times_seconds, pictures)
