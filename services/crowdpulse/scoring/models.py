"""Finds the model that a scorer should use: a pinned version, the store's current one, or the packaged default."""

import hashlib
import re
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pkgutil import resolve_name

import numpy as np

from crowdpulse.artifacts import Artifact, BadArtifactError, Store, decode, encode
from crowdpulse.errors import InputError
from crowdpulse.scoring.registry import METHODS, open_scorer
from crowdpulse.stage.interface import StageSettings
from crowdpulse.stage.presets import DEFAULT, PRESETS

PACKAGED = "packaged"
PACKAGED_PIN = -1  # among a stream's pinned versions, as no store has it
NUMBER = re.compile(r"[1-9][0-9]{0,8}")
CACHED_MODELS = 8
VERSION_END = re.compile(rf"@(?:{PACKAGED}|([0-9]{{1,9}}))-[0-9a-f]{{8}}$")


@dataclass(frozen=True, eq=False)
class Model:
    """One object for each version in a process, so it can key a cache of whatever is built from it."""

    version: str
    """Such as "grid@3-9f2c41d0": the name, the version in the store, and the start of a checksum."""
    artifact: Artifact

    @staticmethod
    def named(label: str, artifact: Artifact) -> "Model":
        return Model(f"{label}-{hashlib.sha256(encode(artifact)).hexdigest()[:8]}", artifact)


def model_name(method: str, preset: str) -> str:
    """Such as "grid" or "grid-paper"."""
    return method if preset == DEFAULT.name else f"{method}-{preset}"


MODELS = {
    model_name(name, preset): (name, preset)
    for name, m in METHODS.items()
    if m.has_model
    for preset in PRESETS
}
"""The method and the preset of each model."""


def method_and_preset(name: str) -> tuple[str, str]:
    if name not in MODELS:
        raise InputError(f"There is no model {reprlib.repr(name)}. Choose from {', '.join(MODELS)}.")
    return MODELS[name]


def version_number(version: str) -> int | None:
    """None for the packaged default."""
    if version != PACKAGED and not NUMBER.fullmatch(version):
        raise InputError(f"{reprlib.repr(version)} is not a version. Give a number from 1, or {PACKAGED}.")
    return None if version == PACKAGED else int(version)


def check_model(method: str, preset: str, model: Model) -> Model:
    """The model, if its scorer can score with it."""
    trial = METHODS[method].trial
    try:
        with np.errstate(all="ignore"):
            open_scorer(method, StageSettings(preset, (method,), learn_seconds=0), model)()
            finite = all(np.isfinite(array).all() for array in model.artifact.arrays.values())
            fits = finite and (trial is None or resolve_name(trial)(model, preset))
    except InputError:
        raise
    except Exception:  # its arrays and metadata can be anything
        fits = False
    if not fits:
        raise BadArtifactError(
            f"The model {model.version} does not fit the {method} scorer: its arrays have the wrong names, "
            "shapes or values. Train it again, or roll back if it is in use."
        )
    return model


class Models:
    """Keeps to the models that were current when it first looked, so that one run is made with one set."""

    def __init__(self, store: Store | None = None) -> None:
        """Without a store there are only the packaged defaults."""
        self.store = store
        self._stored = lru_cache(CACHED_MODELS)(self._read)
        self._first_current = cache(lambda name: store.models.current(name) if store else None)

    def load(self, method: str, settings: StageSettings) -> Model:
        if pinned := pinned_number(method, settings):
            return self.numbered(method, settings.preset, None if pinned == PACKAGED_PIN else pinned)
        return self._current(method, settings)

    def follow(self, method: str, settings: StageSettings) -> Callable[[], Model] | None:
        """If a running stream is to change models: what gives it the current one, without ever waiting."""
        return None

    def numbered(self, method: str, preset: str, number: int | None) -> Model:
        """That version in the store, if it fits its scorer; for None, the packaged default."""
        return packaged_model(method, preset) if number is None else self._stored(method, preset, number)

    def behind(self, part_version: str, method: str, preset: str) -> Model | None:
        """The model with which a part of a profile was learned, if this store has it."""
        if (match := VERSION_END.search(part_version)) is None:
            return None
        model = self.numbered(method, preset, int(match[1]) if match[1] else None)
        return model if part_version.endswith(model.version) else None

    def _current(self, method: str, settings: StageSettings) -> Model:
        return self.numbered(
            method, settings.preset, self._first_current(model_name(method, settings.preset))
        )

    def _read(self, method: str, preset: str, number: int) -> Model:
        name = model_name(method, preset)
        artifact = self.store.models.load(name, number) if self.store else None
        if artifact is None:
            raise InputError(f"There is no store to find {name}@{number} in. Pass --store.")
        return check_model(method, preset, Model.named(f"{name}@{number}", artifact))


class OneModel(Models):
    """For trying a model that is in no store."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model

    def load(self, method: str, settings: StageSettings) -> Model:
        return self._model


def pinned_number(method: str, settings: StageSettings) -> int | None:
    return dict(settings.pinned_models).get(model_name(method, settings.preset))


def is_packaged(method: str, preset: str) -> bool:
    return _packaged_file(method, preset).is_file()


@lru_cache(CACHED_MODELS)
def packaged_model(method: str, preset: str) -> Model:
    name = model_name(method, preset)
    if not is_packaged(method, preset):
        raise InputError(
            f"No {name} model ships with crowdpulse. Run: crowdpulse train {method} --preset {preset} --promote"
        )
    artifact = decode(_packaged_file(method, preset).read_bytes(), f"The packaged {name} model")
    return Model.named(f"{name}@{PACKAGED}", artifact)


def _packaged_file(method: str, preset: str) -> Traversable:
    return files(f"crowdpulse.scoring.{method}") / f"{model_name(method, preset)}.artifact"
