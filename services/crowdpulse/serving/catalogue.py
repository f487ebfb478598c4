"""The services that there are. Scorers come from the registry, so a new method needs nothing here."""

import reprlib
from collections.abc import Iterable
from typing import Any

from crowdpulse.client.addresses import Address
from crowdpulse.errors import InputError
from crowdpulse.features.stage import Features
from crowdpulse.gateway.links import FEATURES, MOTION, stage_names
from crowdpulse.gateway.settings import stage_settings
from crowdpulse.motion.records import Observation, View
from crowdpulse.scoring.registry import METHODS
from crowdpulse.scoring.stage import Opinion
from crowdpulse.v1.gateway_pb2 import StreamSettings

GATEWAY = "gateway"
STAGES = (MOTION, FEATURES, *METHODS)
SERVICES = (GATEWAY, *STAGES)
LOOPBACK = "127.0.0.1"
ANY_PORT = Address(LOOPBACK, 0)
FIRST_PORT = 50051
FIRST_METRICS_PORT = 9451


def known(name: str, choices: tuple[str, ...]) -> str:
    """The choice that `name` spells, in any case."""
    if name.lower() not in choices:
        raise InputError(f"There is no service {reprlib.repr(name)}. Choose from {', '.join(choices)}.")
    return name.lower()


def stages_for(methods: Iterable[str] = ()) -> tuple[str, ...]:
    """What these methods need; with none named, what those that run unasked do."""
    return stage_names(stage_settings(StreamSettings(methods=methods)))


def record_types(stage: str) -> tuple[type[Any], type[Any]]:
    """What the stage takes, and what it gives."""
    if stage == MOTION:
        return View, Observation
    return Observation, Features if stage == FEATURES else Opinion


def default_address(service: str) -> Address:
    return Address(LOOPBACK, FIRST_PORT + SERVICES.index(service))


def default_metrics_address(service: str) -> Address:
    return Address(LOOPBACK, FIRST_METRICS_PORT + SERVICES.index(service))
