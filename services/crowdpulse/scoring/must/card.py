"""What a MuST model says of itself."""

import math
from dataclasses import dataclass

from crowdpulse.errors import InputError
from crowdpulse.motion.thumbnail import SIDE_PIXELS, THUMBNAIL_VERSION
from crowdpulse.scoring.models import Model

MAX_FEATURES = 4096


@dataclass(frozen=True)
class Card:
    preset: str
    features: int
    components: int | None
    """How many PCA keeps. None skips it."""
    unit: float
    """The distance between features that counts as 1, so that one set of limits fits every network."""
    calibrated: bool = True
    """False alarms at the SVM's own boundary, as the paper does."""
    thumbnail_version: int = THUMBNAIL_VERSION

    @staticmethod
    def of(model: Model) -> "Card":
        try:
            card = Card(**model.artifact.metadata["card"])
            sound = card._sound() and "onnx" in model.artifact.arrays
        except (KeyError, TypeError):
            sound = False
        if not sound:
            raise unusable(model, "it is not a MuST network")
        if card.thumbnail_version != THUMBNAIL_VERSION:
            raise unusable(model, "it was trained on another release's thumbnails")
        return card

    def _sound(self) -> bool:
        counts = (self.features, 1 if self.components is None else self.components)
        whole = all(isinstance(count, int) and 0 < count <= MAX_FEATURES for count in counts)
        return whole and self.preset in SIDE_PIXELS and 0 < self.unit < math.inf


def unusable(model: Model, cause: str) -> InputError:
    return InputError(
        f"The model {model.version} cannot be used: {cause}. Roll back if it is in use, or run: crowdpulse train must"
    )
