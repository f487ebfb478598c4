"""Labelled footage from the simulator, for when there is no other."""

from collections.abc import Sequence
from pathlib import Path

from crowdpulse.evaluation.labels import Label, write_labels
from crowdpulse.simulation import Behaviour, Incident, Scenario, simulate
from crowdpulse.video.writer import VideoWriter

RUN_UP_SECONDS = 0.5  # people take this long to get going, so it is left unlabelled
ESCAPE_SECONDS = 3.0


def escape(seed: int, onset_seconds: float, fps: float = 30, size: tuple[int, int] = (320, 240)) -> Scenario:
    """A crowd mills about, and scatters at the end."""
    incident = Incident(Behaviour.EXPLOSION, onset_seconds, ESCAPE_SECONDS)
    return Scenario(seed, incident.end_seconds, fps, size, incidents=(incident,), people=18, person_pixels=36)


def film(scenario: Scenario, path: Path) -> Path:
    with VideoWriter(path, scenario.fps) as writer:
        for frame in simulate(scenario):
            writer.write(frame.picture, frame.time_seconds)
    return path


def film_labelled(escapes: Sequence[Scenario], learn_seconds: float, folder: Path) -> Path:
    """Each is a camera of its own, and is scored up to the end of its first incident. Returns the labels."""
    path, rows = folder / "labels.csv", []
    for number, scenario in enumerate(escapes, 1):
        video, incident = film(scenario, folder / f"escape{number}.mp4"), scenario.incidents[0]
        spans = (
            (0, learn_seconds, Label.LEARN),
            (learn_seconds, incident.start_seconds, Label.NORMAL),
            (incident.start_seconds + RUN_UP_SECONDS, incident.end_seconds, Label.ABNORMAL),
        )
        rows += [(video.name, video.stem, *span) for span in spans]
    write_labels(path, rows)
    return path
