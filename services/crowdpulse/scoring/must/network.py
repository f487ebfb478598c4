"""MuST-3AN on ONNX Runtime: one session for each model, shared by every camera in the process."""

import logging
from collections.abc import Callable, Sequence
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
from prometheus_client import Gauge

from crowdpulse.errors import InputError
from crowdpulse.motion.thumbnail import PLANES, SIDE_PIXELS
from crowdpulse.scoring.models import Model, packaged_model
from crowdpulse.scoring.must.batcher import Batcher
from crowdpulse.scoring.must.card import Card, unusable
from crowdpulse.scoring.must.device import CUDA, asked_device, first_line, open_session
from crowdpulse.stage.interface import Arrays, Floats
from crowdpulse.stage.presets import DEFAULT

MAX_BATCH_TICKS = 32
MAX_BATCH_WAIT_SECONDS = 0.005  # a twentieth of a tick

EXTERNAL_DATA_KEY = b"location"
"""A tensor can name a file only under this key, and protobuf always writes a key out whole."""

PROVIDER = Gauge("crowdpulse_must_provider", "1 for the ONNX Runtime provider that runs MuST.", ["provider"])
log = logging.getLogger(__name__)


class Network:
    """Safe to call from any thread."""

    def __init__(self, model: Model, device: str) -> None:
        self.card = Card.of(model)
        graph = model.artifact.arrays["onnx"].tobytes()
        if EXTERNAL_DATA_KEY in graph:
            raise unusable(model, "it refers to other files")
        try:
            self._session = open_session(graph, device)
            self._inputs = [entry.name for entry in self._session.get_inputs()]
            trial = np.asarray(self.run([_blank_thumbnail(self.card.preset)]))
        except InputError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise unusable(model, first_line(error)) from None
        if trial.shape != (1, self.card.features) or not np.isfinite(trial).all():
            raise unusable(model, f"it does not give {self.card.features} finite features")
        self.provider: str = self._session.get_providers()[0]
        self.features: Callable[[Arrays], Floats] = self._run_alone
        """(features,) of one thumbnail."""
        if self.provider == CUDA:
            self.features = Batcher(self.run, MAX_BATCH_TICKS, MAX_BATCH_WAIT_SECONDS)

    def run(self, thumbnails: Sequence[Arrays]) -> list[Floats]:
        batch = {name: np.array([thumbnail[name] for thumbnail in thumbnails]) for name in self._inputs}
        return list(self._session.run(None, batch)[0])

    def _run_alone(self, thumbnail: Arrays) -> Floats:
        (features,) = self._session.run(None, {name: thumbnail[name][None] for name in self._inputs})
        return np.asarray(features[0])


def _blank_thumbnail(preset: str) -> Arrays:
    side = SIDE_PIXELS[preset]
    planes = np.zeros((PLANES, side, side), np.uint8)
    return {"appearance": planes, "temporal": planes, "weights": np.zeros((1, side, side), np.float32)}


_networks: WeakKeyDictionary[Model, dict[str, Network]] = WeakKeyDictionary()
_opening = Lock()


def shared_network(model: Model) -> Network:
    """The model's one network, on the device that CROWDPULSE_DEVICE names. It lives as long as the model."""
    device = asked_device()
    with _opening:
        by_device = _networks.setdefault(model, {})
        if device not in by_device:
            network = by_device[device] = Network(model, device)
            PROVIDER.labels(network.provider).set(1)
            log.info("%s runs on %s (device %s).", model.version, network.provider, device)
        return by_device[device]


def check_device() -> str:
    """For a service's start-up: the provider in use. Raises InputError if `cuda` was asked for and is not there."""
    return shared_network(packaged_model("must", DEFAULT.name)).provider
