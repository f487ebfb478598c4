"""`crowdpulse bench`."""

import json
import shutil
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Protocol

import typer

from crowdpulse.cli import options
from crowdpulse.cli.options import flag, option
from crowdpulse.cli.serve import quiet_grpc
from crowdpulse.errors import InputError

SIMULATED_ONSET_SECONDS = 27.0


class Section(Protocol):
    """One part of the results."""

    def to_json(self) -> dict[str, Any]: ...

    def markdown(self) -> str: ...


def bench(
    videos: Annotated[
        list[str] | None, typer.Argument(metavar="[VIDEO...]", help="Default: a simulated crowd.")
    ] = None,
    methods: options.Methods = None,
    rounds: Annotated[int, option("rounds", "Time the videos N times, and take the median.", "N", min=1)] = 3,
    table: Annotated[
        bool, flag("table", "Time every interface, size, crowd and number of streams. Takes minutes.")
    ] = False,
    long: Annotated[bool, flag("long", "Add time and memory over an hour of video. Takes minutes.")] = False,
    services: Annotated[
        bool, flag("services", "Add the gRPC services: cost, cameras held, recovery.")
    ] = False,
    site: Annotated[bool, flag("site", "Add a site of 16 RTSP cameras. Needs mediamtx.")] = False,
    sizing: Annotated[bool, flag("sizing", "Add the cost of a camera, by size and codec.")] = False,
    soak: Annotated[
        float, option("soak", "Add this many simulated camera-hours of life.", "HOURS", min=0)
    ] = 0,
    seed: Annotated[int, option("seed", "Of the first simulated camera in --soak.", "N", min=0)] = 0,
    as_json: Annotated[bool, flag("json", "Print JSON in place of tables.")] = False,
) -> None:
    """Measure speed on one core, against a plain optical-flow loop."""
    quiet_grpc()
    from crowdpulse.cli import terminal
    from crowdpulse.evaluation import simulated
    from crowdpulse.evaluation.bench.length import measure_lengths
    from crowdpulse.evaluation.bench.services import measure_services
    from crowdpulse.evaluation.bench.site import measure_site
    from crowdpulse.evaluation.bench.sizing import measure_sizing
    from crowdpulse.evaluation.bench.soak import measure_soak
    from crowdpulse.evaluation.bench.speed import measure_speed
    from crowdpulse.evaluation.bench.table import measure_table
    from crowdpulse.gateway.links import in_process
    from crowdpulse.gateway.settings import stage_settings
    from crowdpulse.scoring.models import Models
    from crowdpulse.stage.threads import use_one_thread

    use_one_thread()
    settings, connect = options.stream_settings(methods), in_process(Models())
    running, mediamtx = stage_settings(settings).methods, shutil.which("mediamtx") or ""
    if site and not mediamtx:
        raise InputError("--site needs the RTSP server mediamtx on the PATH. conda-forge has it.")
    with TemporaryDirectory() as scratch, terminal.steps() as progress:
        folder, names = Path(scratch), videos or ["a simulated crowd"]

        @cache
        def files() -> list[str]:
            if videos:
                return videos
            progress("Simulating", 0)
            return [str(simulated.film(simulated.escape(1, SIMULATED_ONSET_SECONDS), folder / "crowd.mp4"))]

        parts: dict[str, tuple[bool, Callable[[], Section]]] = {
            "speed": (
                bool(videos) or not table,
                lambda: measure_speed(files(), settings, connect, rounds, progress),
            ),
            "table": (table, lambda: measure_table(folder, running, connect, progress)),
            "services": (services, lambda: measure_services(files()[0], running)),
            "site": (site, lambda: measure_site(folder, mediamtx, progress=progress)),
            "sizing": (sizing, lambda: measure_sizing(folder, running, progress)),
            "soak": (soak > 0, lambda: measure_soak(soak, seed, running, connect, progress)),
            "length": (
                long,
                lambda: measure_lengths(
                    files()[0], ["--methods", ",".join(running)], folder, progress=progress
                ),
            ),
        }
        sections = {name: measure() for name, (wanted, measure) in parts.items() if wanted}
    _print(sections, names, running, as_json)


def _print(
    sections: dict[str, Section], videos: Sequence[str], methods: Sequence[str], as_json: bool
) -> None:
    if as_json:
        figures = {name: section.to_json() for name, section in sections.items()}
        print(json.dumps({"videos": videos, "methods": methods, **figures}, indent=2))
    else:
        title = f"{', '.join(methods)} on {', '.join(videos)}"
        print(title, *(section.markdown() for section in sections.values()), sep="\n\n")
