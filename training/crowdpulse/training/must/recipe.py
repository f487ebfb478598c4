"""The network's shape and how it is trained, by preset."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from crowdpulse.stage.presets import DEFAULT, PAPER
from crowdpulse.training.jobs import Job
from crowdpulse.training.options import Options

# The paper's Table 1. Blocks count from 1.
KERNELS = (5, 5, 4, 3, 3, 3, 2)
DILATIONS = (3, 3, 2, 2, 1, 1, 1)
POOLED_BLOCKS = (2, 4, 5, 6)
LEAK = 0.1

OPTION_RANGES = {"clips": (1, 10_000), "epochs": (1, 10_000)}


@dataclass(frozen=True)
class Recipe:
    preset: str
    widths: Mapping[str, tuple[int, ...]]
    """The kernels of each block, for each stream."""
    planes_as_depth: bool
    """The paper's three planes are a volume's depth. As channels, they can be compared with one another."""
    pool_over_people: bool
    """Features are averaged over the people, not over the picture, so that their number does not matter."""
    learns_speed: bool
    """The label is how much the footage was sped up. The paper's is a constant."""
    components: int | None
    clips: int
    clip_seconds: float
    epochs: int
    """The most that are run."""
    patience_epochs: int
    batch_size: int
    learning_rate: float
    anneals: bool
    """Whether the learning rate falls from that to zero over the epochs."""
    kernel_l2: float
    initial_gain: float
    """Of batch normalisation. From 1, a short training is spent on shrinking features that mean nothing."""
    scales: tuple[int, ...] = (2, 4, 5, 6, 7)
    """The blocks whose averages are the features."""

    @property
    def features(self) -> int:
        return sum(widths[block - 1] for widths in self.widths.values() for block in self.scales)


RECIPES = {
    DEFAULT.name: Recipe(
        preset=DEFAULT.name,
        widths={"appearance": (4, 4, 8, 8, 8, 8, 8), "temporal": (8, 8, 16, 16, 16, 16, 16)},
        planes_as_depth=False,
        pool_over_people=True,
        learns_speed=True,
        components=16,
        clips=40,
        clip_seconds=10.0,
        epochs=8,
        patience_epochs=8,
        batch_size=32,
        learning_rate=0.005,
        anneals=True,
        kernel_l2=1e-5,
        initial_gain=0.1,
    ),
    PAPER.name: Recipe(
        preset=PAPER.name,
        widths={
            "appearance": (32, 64, 128, 256, 300, 300, 320),
            "temporal": (16, 32, 64, 128, 256, 320, 340),
        },
        planes_as_depth=True,
        pool_over_people=False,
        learns_speed=False,
        components=128,
        clips=10,
        clip_seconds=10.0,
        epochs=100,
        patience_epochs=5,
        batch_size=8,
        learning_rate=0.001,
        anneals=False,
        kernel_l2=0.01,
        initial_gain=1.0,
    ),
}

QUICK_CLIP_SECONDS = {DEFAULT.name: 5.0, PAPER.name: 0.13}  # for the paper's, two volumes


def recipe_for(job: Job, preset: str) -> Recipe:
    recipe = RECIPES[preset]
    if job.quick:
        # A real camera's pace is seldom learned from a short clip, and its footage would then be refused.
        whole_clips = job.data is not None and recipe.learns_speed
        clip_seconds = recipe.clip_seconds if whole_clips else QUICK_CLIP_SECONDS[preset]
        recipe = replace(recipe, clips=2, epochs=1, clip_seconds=clip_seconds)
    options = Options("must", job.options, list(OPTION_RANGES), OPTION_RANGES)
    return replace(
        recipe, clips=options.count("clips", recipe.clips), epochs=options.count("epochs", recipe.epochs)
    )
