"""Checks a stream's settings, and fills in the defaults."""

import math
import reprlib

from crowdpulse.artifacts import check_name
from crowdpulse.errors import InputError
from crowdpulse.gateway.zoning import read_zones
from crowdpulse.scoring.models import PACKAGED_PIN, model_name, version_number
from crowdpulse.scoring.registry import METHODS
from crowdpulse.stage.interface import StageSettings
from crowdpulse.stage.presets import DEFAULT, PAPER
from crowdpulse.v1 import gateway_pb2 as pb

DEFAULT_LEARN_SECONDS = 10.0
SENSITIVITY_RANGE = (0.1, 10.0)
PRESET_NAMES = {
    pb.PRESET_UNSPECIFIED: DEFAULT.name,
    pb.PRESET_DEFAULT: DEFAULT.name,
    pb.PRESET_PAPER: PAPER.name,
}


def stage_settings(settings: pb.StreamSettings) -> StageSettings:
    if settings.camera_id:
        check_name(settings.camera_id)
    if settings.preset not in PRESET_NAMES or settings.mode not in pb.Mode.values():
        raise InputError(
            "The stream's preset or mode is newer than this gateway. Upgrade it, or leave them unset."
        )
    learn_seconds = settings.learn_seconds if settings.HasField("learn_seconds") else DEFAULT_LEARN_SECONDS
    if math.isnan(learn_seconds) or learn_seconds < 0:
        raise InputError(f"Cannot learn for {learn_seconds:g} seconds. Give 0 or more.")
    sensitivity = settings.sensitivity if settings.HasField("sensitivity") else 1.0
    if not SENSITIVITY_RANGE[0] <= sensitivity <= SENSITIVITY_RANGE[1]:
        low, high = SENSITIVITY_RANGE
        raise InputError(f"A sensitivity of {sensitivity:g} is out of range. Give {low:g} to {high:g}.")
    preset = PRESET_NAMES[settings.preset]
    return StageSettings(
        preset=preset,
        methods=_methods(settings, preset),
        learn_seconds=learn_seconds,
        alarm_level=1 / sensitivity,
        pinned_models=tuple(_pinned(text, preset) for text in settings.models),
        keeps_learning=settings.mode == pb.MODE_LIVE,
        zones=read_zones(settings.zones),
        lesson_id=settings.lesson_id and check_name(settings.lesson_id),
        forgotten_lessons=tuple(settings.forgotten_lessons),
        include_tracks=settings.include_tracks,
        include_overlay=settings.include_overlay,
    )


def _methods(settings: pb.StreamSettings, preset: str) -> tuple[str, ...]:
    asked = {name.strip().lower() for name in settings.methods} - {""}
    if unknown := asked - METHODS.keys():
        raise InputError(
            f"There is no method {reprlib.repr(min(unknown))}. Choose from {', '.join(METHODS)}."
        )
    return tuple(
        name
        for name, method in METHODS.items()
        if (name in asked if asked else preset in method.runs_unasked)
    )


def _pinned(text: str, preset: str) -> tuple[str, int]:
    names = [model_name(name, preset) for name, method in METHODS.items() if method.has_model]
    name, at, version = text.strip().lower().partition("@")
    if not at or name not in names:
        raise InputError(
            f"{reprlib.repr(text)} does not name a model. Give NAME@VERSION, where NAME is one of {', '.join(names)}."
        )
    return name, version_number(version) or PACKAGED_PIN
