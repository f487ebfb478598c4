"""What each of the default's departures from the paper is worth."""

from collections.abc import Iterator
from dataclasses import replace

from crowdpulse.evaluation.markdown import markdown
from crowdpulse.features.grid.settings import SETTINGS
from crowdpulse.stage.interface import Floats
from crowdpulse.stage.presets import DEFAULT
from crowdpulse.training.grid.clips import draw_clips
from crowdpulse.training.grid.examples import Examples, descriptors
from crowdpulse.training.grid.fitting import fit
from crowdpulse.training.grid.measuring import measure
from crowdpulse.training.grid.train import RECIPES
from crowdpulse.training.jobs import Job

_DEFAULT = replace(SETTINGS[DEFAULT.name], groups=False)
VARIANTS = {
    "Default": _DEFAULT,
    "Raw histograms": replace(_DEFAULT, invariant=False),
    "A window of one tick": replace(_DEFAULT, window_seconds=0.0),
    "A window of 1 s": replace(_DEFAULT, window_seconds=1.0),
    "No stretch": replace(_DEFAULT, stretch_down=1.0),
    "Every particle": replace(_DEFAULT, sample_particles=None),
    "Static grid": replace(_DEFAULT, dynamic=False),
    "3×3": replace(_DEFAULT, cells=3),
    "7×7": replace(_DEFAULT, cells=7),
}


def departures(job: Job, count: int) -> Iterator[str]:
    recipe = RECIPES[DEFAULT.name].for_job(job)
    described: dict[str, list[tuple[int, list[Floats]]]] = {name: [] for name in VARIANTS}
    for index, clip in enumerate(draw_clips(job.seed, count, recipe.behaviours, recipe.clip_seconds)):
        job.progress("Measuring the default's clips", index / count)
        seen = list(measure(clip.frames(), DEFAULT.name))
        for name, grid in VARIANTS.items():
            described[name].append((clip.pattern, list(descriptors(seen, grid, recipe.gap_seconds))))
    rows = (
        (name, f"{fit(Examples.of(described[name]), grid.invariant).held_out_accuracy:.3f}")
        for name, grid in VARIANTS.items()
    )
    yield f"## The default, with one thing changed, on {count} simulated clips of six patterns"
    yield markdown(("Variant", "Held-out accuracy per tick"), rows)
