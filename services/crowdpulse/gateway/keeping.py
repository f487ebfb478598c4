"""Decides when a stream saves its camera's profile."""

from collections.abc import Callable

from crowdpulse.gateway.profile import Profile, ProfileTakenError
from crowdpulse.gateway.saving import CLOSING_PATIENCE_SECONDS, Saving
from crowdpulse.stage.interface import VERDICT_LAG_TICKS
from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.v1.decision_pb2 import METHOD_STATUS_JUDGING, METHOD_STATUS_LEARNING, Decision

SAVE_EVERY_SECONDS = 300.0
"""Of a live stream's time; also what a crash of client and gateway together can lose."""

Save = Callable[[Profile], object]
Learned = Callable[[], Profile]


class Keeper:
    """Saves once there is enough to judge by; if live, also now and then, and on closing."""

    def __init__(
        self, settings: pb.StreamSettings, plan: pb.StreamPlan, save: Save | None, patience_seconds: float
    ) -> None:
        """A live stream waits for a save no longer than `patience_seconds`, and then judges on while it ends."""
        self._camera_id, self._live = settings.camera_id, settings.mode == pb.MODE_LIVE
        self._plan, self._save, self._patience_seconds = plan, save, patience_seconds
        plan.saves_profile = save is not None
        # A profile that the client brings, or has lessons taken out of, is unsaved before any tick comes.
        self._unsaved = bool(settings.checkpoint.profile or settings.forgotten_lessons)
        self._ticks_all_judging = 0
        self._save_at_seconds = 0.0
        self._saving: Saving | None = None

    def note(self, verdict: Decision) -> None:
        """Of each tick."""
        self._unsaved = True
        if any(m.status == METHOD_STATUS_LEARNING for m in verdict.methods):
            self._ticks_all_judging = 0  # as on a new view: there is nothing to save until that is learned
        elif self._ticks_all_judging <= VERDICT_LAG_TICKS:
            self._ticks_all_judging += all(m.status == METHOD_STATUS_JUDGING for m in verdict.methods)

    def await_relearning(self) -> None:
        """A model has been replaced, so the next save is as soon as the new one judges."""
        self._ticks_all_judging, self._save_at_seconds = 0, 0.0

    def save_if_due(self, learned: Learned, time_seconds: float) -> None:
        settled = self._ticks_all_judging > VERDICT_LAG_TICKS  # the last lessons have had their verdicts
        due = self._save_ended(0.0) and settled and time_seconds >= self._save_at_seconds
        if due and self._start_saving(learned):
            self._save_at_seconds = time_seconds + SAVE_EVERY_SECONDS
            self._save_ended(self._patience_seconds)

    def _start_saving(self, learned: Learned) -> bool:
        """Whether there was anything to save. A file's one save has ended when this returns."""
        save = self._save
        if save is None or not self._unsaved or not (profile := learned()).can_judge:
            return False
        if self._live:
            self._saving, self._unsaved = Saving(save, profile, self._camera_id), False
            return True
        self._save = None
        try:
            save(profile)
        except ProfileTakenError as error:
            self.stop(str(error))
        return True

    def _save_ended(self, within_seconds: float) -> bool:
        """Whether no save is under way."""
        if (saving := self._saving) is None or not saving.ended(within_seconds):
            return saving is None
        self._saving = None
        self._unsaved |= not saving.saved
        if saving.taken_reason:
            self.stop(saving.taken_reason)
        return True

    def stop(self, reason: str) -> None:
        self._save = None
        self._plan.saves_profile, self._plan.not_saving_reason = False, reason

    def close(self, learned: Learned) -> None:
        try:
            if self._save_ended(CLOSING_PATIENCE_SECONDS) and self._start_saving(learned):
                self._save_ended(CLOSING_PATIENCE_SECONDS)
        finally:
            self._save = self._saving = None  # gives up the claim on the camera
