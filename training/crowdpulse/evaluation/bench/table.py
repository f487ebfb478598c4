"""The table of every interface, picture size, crowd and number of streams. One thing varies at a time."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from crowdpulse.evaluation.bench.baselines import Cost
from crowdpulse.evaluation.bench.inputs import PACKED, SPARSE, Scene, Studio
from crowdpulse.evaluation.bench.interfaces import SITE_CAMERAS, Interfaces, Wait
from crowdpulse.evaluation.bench.scenes import SceneCost, learn, measure_scene
from crowdpulse.evaluation.bench.streams import StreamsCost, measure_streams
from crowdpulse.evaluation.markdown import figure, markdown
from crowdpulse.evaluation.progress import Progress, silent
from crowdpulse.gateway.links import Connect
from crowdpulse.v1.gateway_pb2 import StreamSettings

USUAL = Scene()
SCENES = (
    Scene(people=0),
    Scene(people=SPARSE),
    USUAL,
    Scene(people=PACKED),
    Scene((640, 360), people=0),
    Scene((640, 360), people=0, variable_rate=True),
    Scene((640, 360)),
    Scene((1920, 1080)),
    Scene((1920, 1080), variable_rate=True),
    Scene((3840, 2160)),
)


@dataclass(frozen=True)
class Table:
    scenes: list[SceneCost]
    streams: list[StreamsCost]
    interfaces: dict[str, Cost]
    waits: dict[str, Wait]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def markdown(self) -> str:
        scenes = (
            (
                row.scene,
                f"{row.megabits_per_second:.2f}",
                f"{row.baselines.decoding_ms:.2f}",
                *row.cost.cells,
                f"{row.judged_share:.0%}",
            )
            for row in self.scenes
        )
        streams = (
            (
                str(row.streams),
                *row.cost.cells,
                f"{row.resident_mb:.0f}",
                figure(row.further_camera_mb, ".1f"),
            )
            for row in self.streams
        )
        interfaces = ((title, *cost.cells) for title, cost in self.interfaces.items())
        waits = ((title, f"{w.seconds:.2f}", f"{w.farneback_frames:.0f}") for title, w in self.waits.items())
        return "\n\n".join(
            [
                markdown(("Scene", "Mbit/s", "Decoding, ms", *Cost.COLUMNS, "Judged"), scenes),
                markdown(("Live streams in a process", *Cost.COLUMNS, "MB", "MB a further camera"), streams),
                markdown(("Interface", *Cost.COLUMNS), interfaces),
                markdown(("Wait", "Seconds", "As Farnebäck frames"), waits),
            ]
        )


def measure_table(
    folder: Path, methods: Sequence[str], connect: Connect, progress: Progress = silent
) -> Table:
    """Works in a scratch folder. Streams, interfaces and waits are measured on the usual scene."""
    studio, settings = Studio(folder), StreamSettings(methods=methods)
    profile_of = cache(partial(learn, studio, settings=settings, connect=connect))
    scenes = []
    for done, scene in enumerate(SCENES):
        progress("Filming and timing the scenes", done / len(SCENES))
        scenes.append(measure_scene(studio, scene, settings, connect, profile_of(scene.lesson)))
    progress("Timing many streams", 0)
    streams = measure_streams(studio, USUAL, methods, profile_of(USUAL))
    progress("Timing the interfaces", 0)
    interfaces = Interfaces(studio, USUAL, methods)
    costs = dict(interfaces.embedded()) | dict(interfaces.served())
    costs[f"`site`, {SITE_CAMERAS} cameras"] = interfaces.site(profile_of(USUAL))
    return Table(scenes, streams, costs, interfaces.waits())
