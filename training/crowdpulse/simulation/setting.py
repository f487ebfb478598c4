"""Draws from the seed whatever a scenario leaves open."""

import cmath
import math
from dataclasses import dataclass, replace
from typing import TypeVar

import cv2
import numpy as np

from crowdpulse.errors import InputError
from crowdpulse.simulation.arrays import pairs
from crowdpulse.simulation.camera import VIEW, Camera
from crowdpulse.simulation.scenario import FLOWS, RADIAL, Background, Behaviour, Scenario, Stream

PERSON_PIXELS = (22.0, 62.0)  # mid-picture; perspective widens this to about 15–90
SMALLEST_FITTED_PIXELS = 12.0
TILT_DEGREES = (15.0, 55.0)
PERSPECTIVE = (0.15, 0.5)
PEOPLE = (10.0, 40.0)
PACE_METRES_PER_SECOND = (1.15, 1.4)
RUNNING_METRES_PER_SECOND = 3.5
NOISE_LEVELS = (0.7, 3.0)
MAX_PROPS = 3
MIN_RADIAL_METRES = 3.0  # a drawn view leaves a radial clip this far to walk
EDGE_SHARE = 0.2  # a centre nearer the edge than this is not expected to keep its crowd in view
# People per square metre.
EASY_DENSITY = 0.5  # a drawn count stays under it
RADIAL_DENSITY = 1.0  # likewise, where they start close together
BUSY_DENSITY = 2.0  # a drawn camera backs away to stay under it
JAM_DENSITY = 5.4  # where walking stops, in Weidmann's fundamental diagram

T = TypeVar("T")


@dataclass(frozen=True)
class Setting:
    """A scenario with nothing left open, and its geometry on the ground."""

    scenario: Scenario
    camera: Camera  # of the view, not of the picture
    people: int
    pace_metres_per_second: float
    heading: complex  # of length 1
    centre_metres: complex
    extent_metres: float  # infinite where people fill the view
    background: Background
    props: int
    noise_levels: float


def settle(scenario: Scenario) -> Scenario:
    """The same clip, with the values that its seed drew written in."""
    return choose_setting(scenario).scenario


def choose_setting(scenario: Scenario) -> Setting:
    # Everything is drawn whether it is given or not, so that giving one value changes no other.
    rng = Stream.SETTING.of(scenario.seed)
    tilt = _given(scenario.tilt_degrees, rng.uniform(*TILT_DEGREES))
    perspective = rng.uniform(*PERSPECTIVE)
    drawn_pixels, drawn_people = log_uniform(rng, PERSON_PIXELS), log_uniform(rng, PEOPLE)
    heading = _given(scenario.heading_degrees, rng.uniform(0, 360))
    centre = _given(scenario.centre, (rng.uniform(0.4, 0.6), rng.uniform(0.45, 0.6)))
    background = _given(scenario.background, list(Background)[rng.integers(len(Background))])
    props = _given(scenario.props, int(rng.integers(MAX_PROPS + 1)))
    noise = _given(scenario.noise_levels, log_uniform(rng, NOISE_LEVELS))
    drawn_pace = rng.uniform(*PACE_METRES_PER_SECOND)

    scenario = replace(scenario, centre=centre)
    pixels = _given(scenario.person_pixels, _fit(scenario, drawn_pixels, tilt, perspective))
    camera = Camera.showing(pixels, tilt, perspective)
    extent = _extent_metres(scenario, camera)
    room = _room_square_metres(scenario, camera, extent)
    easy_density = RADIAL_DENSITY if scenario.normal in RADIAL else EASY_DENSITY
    people = _given(scenario.people, math.ceil(min(drawn_people, easy_density * room)))
    if _most_people(scenario) > JAM_DENSITY * room:
        raise InputError(
            f"{_most_people(scenario)} people do not fit on the {room:.0f} m² that this scenario shows. "
            "Use fewer people, a smaller person_pixels or a larger extent_metres."
        )
    if scenario.normal == Behaviour.SURGE:
        drawn_pace = RUNNING_METRES_PER_SECOND
    pace = _given(scenario.pace_metres_per_second, drawn_pace * _slowdown(people / room))
    settled = replace(
        scenario,
        people=people,
        person_pixels=pixels,
        tilt_degrees=tilt,
        background=background,
        pace_metres_per_second=pace,
        heading_degrees=heading,
        extent_metres=extent if scenario.normal in RADIAL else scenario.extent_metres,
        props=props,
        noise_levels=noise,
    )
    spot = complex(camera.unproject(np.array(complex(centre[0] * VIEW[0], centre[1] * VIEW[1]))))
    direction = cmath.rect(1, math.radians(heading))
    return Setting(settled, camera, people, pace, direction, spot, extent, background, props, noise)


def _given(value: T | None, drawn: T) -> T:
    return drawn if value is None else value


def log_uniform(rng: np.random.Generator, bounds: tuple[float, float]) -> float:
    return math.exp(rng.uniform(math.log(bounds[0]), math.log(bounds[1])))


def _most_people(scenario: Scenario) -> int:
    return max([scenario.people or 0, *(change.people or 0 for change in scenario.changes)])


def _fit(scenario: Scenario, pixels: float, tilt: float, perspective: float) -> float:
    """Back the camera away until the people and the extent asked for are in view."""
    wanted_metres = scenario.extent_metres or (MIN_RADIAL_METRES if scenario.normal in RADIAL else 0)
    while pixels > SMALLEST_FITTED_PIXELS:
        camera = Camera.showing(pixels, tilt, perspective)
        room = _room_square_metres(scenario, camera, _extent_metres(scenario, camera))
        if _most_people(scenario) <= BUSY_DENSITY * room and wanted_metres <= _reach(scenario, camera):
            break
        pixels *= 0.95
    return pixels


def _reach(scenario: Scenario, camera: Camera) -> float:
    """Radius in metres of a circle round the centre that about stays in view."""
    x, y = np.clip(_given(scenario.centre, (0.5, 0.5)), EDGE_SHARE, 1 - EDGE_SHARE) * VIEW
    centre = camera.unproject(np.array(complex(x, y)))
    edges = camera.unproject(np.array([1j * y, VIEW[0] + 1j * y, x, x + 1j * VIEW[1]]))
    return 0.9 * float(np.abs(edges - centre).min())


def _extent_metres(scenario: Scenario, camera: Camera) -> float:
    if scenario.normal in RADIAL:
        return _given(scenario.extent_metres, max(_reach(scenario, camera), 0.5))
    return _given(scenario.extent_metres, math.inf) if scenario.normal in FLOWS else math.inf


def _room_square_metres(scenario: Scenario, camera: Camera, extent_metres: float) -> float:
    if scenario.normal in RADIAL:
        return math.pi * extent_metres**2 / 2  # they start on part of the disc
    area = cv2.contourArea(pairs(camera.outline()).astype(np.float32))
    return min(area, 2 * extent_metres * math.sqrt(area))


def _slowdown(density: float) -> float:
    """Weidmann's share of the free pace, kept above a shuffle."""
    return max(1 - math.exp(-1.913 * (1 / max(density, 1e-3) - 1 / JAM_DENSITY)), 0.3)
