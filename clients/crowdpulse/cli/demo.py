"""`crowdpulse demo`."""

from pathlib import Path
from typing import Annotated

import typer

from crowdpulse.cli import options

LEARN_SECONDS = 10.0
DEADLINE_SECONDS = 10.0  # a busy laptop is no reason to give up on a stage


def demo(
    source: Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="Your own video.")] = None,
    out: Annotated[Path, options.option("out", "The folder for the results.", "DIR")] = Path("demo"),
) -> None:
    """Watch a simulated crowd, or your own video, through the services, and write a report and an annotated video."""
    from crowdpulse.cli import terminal
    from crowdpulse.cli.watching import Destinations, remote_session, watch_source
    from crowdpulse.client.security import Security
    from crowdpulse.serving.processes import ServiceProcess
    from crowdpulse.video.sources import open_source
    from crowdpulse.video.writer import writing_to

    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
    if source is None:
        terminal.note("Simulating a square, where a cyclist cuts through and then the crowd scatters.")
        source = str(out / "crowd.mp4")
        film_crowd(source)
    elif source.startswith("~/"):  # as most shells leave it in `make demo SOURCE=~/gate.mp4`
        source = str(Path(source).expanduser())
    with open_source(source) as opened:
        learn_seconds = min(LEARN_SECONDS, (opened.duration_seconds or 2 * LEARN_SECONDS) / 2)
    settings = options.stream_settings(learn_seconds=learn_seconds, sensitivity=1, include_overlay=True)
    results = Destinations(out / "decisions.jsonl", out / "report.html", out / "annotated.mp4")
    with ServiceProcess("--log-level=warning", f"--deadline-seconds={DEADLINE_SECONDS}") as services:
        terminal.note(f"Watching {source} through the services, at {services.address}.")
        watch_source(source, None, settings, remote_session(settings, services.address, Security()), results)
    print(f"Report: {results.report}\nVideo:  {results.video}")


def film_crowd(path: str) -> None:
    from crowdpulse.evaluation.simulated import film
    from crowdpulse.simulation import Background, Behaviour, Incident, Scenario

    scenario = Scenario(
        seed=1,
        seconds=36,
        fps=20,
        size=(640, 480),
        people=28,
        person_pixels=32,
        tilt_degrees=35,
        background=Background.PAVING,
        incidents=(Incident(Behaviour.CYCLIST, 15, 3), Incident(Behaviour.EXPLOSION, 27, 4)),
    )
    film(scenario, Path(path))
