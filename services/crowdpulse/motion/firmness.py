"""Whether what is being followed is the backdrop, or a crowd that fills the picture.

Such a crowd moves as a whole too. But it goes on, and a backdrop stays, or comes back.
"""

import numpy as np

from crowdpulse.stage.interface import Floats

RATE = 0.25
RIGID_MATCH = 0.8
"""Between two pictures. A crowd that fills them, and walks in step, matches up to 0.7."""
FIRM_MATCH = (0.4, 0.5)
"""Firmness is lost below the first, and gained above the second."""
FIRM_SHARE = 0.08
"""Of the picture. Less will do once the backdrop has matched closely for a while."""
PROVEN_SHARE = (0.035, 0.05)
CLOSE_MATCH = 0.7
SCANT_MATCH = 0.58  # below this, so little backdrop cannot tell a zoom from a crowd that rushes together
PROVEN_AFTER_TICKS = 20
FIRM_AFTER_TICKS = 4
CREEP_PIXELS = (0.1, 0.3)
"""Of the halved picture, in a tick. Firmness is gained below the first, and lost above the second."""
SWAY_PIXELS = (0.02, 0.3)
SWAY_FACTORS = (0.98, 1.08)
SHAKE_CREEP_OF_PATH = 0.4
MAX_DOUBTFUL_TICKS = 50  # a stampede that starts all at once must not pass for a pan for ever


class Firmness:
    def __init__(self) -> None:
        self.firm = False
        self.usual_match = 0.0
        self.sway = SWAY_PIXELS[1]
        """How far the step of a backdrop at rest strays from its creep, in four ticks of five."""
        self._doubtful_ticks = 0
        self.restart()

    def restart(self) -> None:
        self.creep = np.zeros(4, np.float32)
        """The mean step of late, which is the people's doing."""
        self._path = 0.0
        self._ticks = 0

    def compare(self, match: float, on_the_move: bool, fresh: bool) -> None:
        """Of the best fit. It is `fresh` if the backdrop is the last picture alone."""
        self._doubtful_ticks = self._doubtful_ticks + (match < RIGID_MATCH) if on_the_move else 0
        self.firm = (self.firm and self._doubtful_ticks < MAX_DOUBTFUL_TICKS) or (
            fresh and match >= RIGID_MATCH
        )

    def stood(self, match: float, step: Floats, share: float) -> None:
        """`share` of the picture is backdrop."""
        strayed = np.abs(step - self.creep).max() > self.sway
        self.sway = min(max(self.sway * SWAY_FACTORS[int(strayed)], SWAY_PIXELS[0]), SWAY_PIXELS[1])
        self._note(match, step, share)
        least_match = FIRM_MATCH[0] if share >= FIRM_SHARE else SCANT_MATCH
        if np.abs(self.creep).max() > CREEP_PIXELS[1] or self.usual_match < least_match:
            self.firm = False

    def moved(self, match: float, step: Floats, share: float) -> None:
        self._note(match, step * (not self.firm), share)

    def _note(self, match: float, step: Floats, share: float) -> None:
        self._ticks += 1
        rate = max(RATE, 1 / self._ticks)
        self.usual_match += (RATE if self.firm else rate) * (min(match, 1) - self.usual_match)
        self.creep += rate * (step - self.creep)
        self.firm &= share >= PROVEN_SHARE[0] or self._ticks < FIRM_AFTER_TICKS  # never in mid-sweep
        if self.firm:
            return
        self._path += rate * (float(np.abs(step).max()) - self._path)
        proven = self._ticks >= PROVEN_AFTER_TICKS and self.usual_match >= CLOSE_MATCH
        enough = share >= (PROVEN_SHARE[1] if proven else FIRM_SHARE)
        if enough and self._ticks >= FIRM_AFTER_TICKS and self.usual_match >= FIRM_MATCH[1]:
            self.firm = bool(np.abs(self.creep).max() < CREEP_PIXELS[0] + SHAKE_CREEP_OF_PATH * self._path)
