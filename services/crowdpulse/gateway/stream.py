"""One camera's stream through the gateway."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial

from crowdpulse.artifacts import encode
from crowdpulse.errors import CrowdpulseError
from crowdpulse.gateway.intake import Arrival, Intake
from crowdpulse.gateway.judge import Judge, carried
from crowdpulse.gateway.keeping import Keeper, Save
from crowdpulse.gateway.links import Connect, stage_names
from crowdpulse.gateway.pipeline import Analysis, Pipeline
from crowdpulse.gateway.pixels import MAX_FRAME_PIXELS
from crowdpulse.gateway.profile import Profile
from crowdpulse.gateway.settings import stage_settings
from crowdpulse.motion.records import View
from crowdpulse.stage.interface import VERDICT_LAG_TICKS, Tick
from crowdpulse.stage.presets import PRESETS
from crowdpulse.v1 import decision_pb2 as decisions
from crowdpulse.v1 import gateway_pb2 as pb

MAX_BATCH_FRAMES = 60  # whole batches of ticks at 10, 20, 30 and 60 fps


class CameraStream:
    """Decisions do not depend on how frames are split between calls, nor on where the stages run."""

    def __init__(
        self,
        settings: pb.StreamSettings,
        connect: Connect,
        profile: Profile | None = None,
        save: Save | None = None,
        save_patience_seconds: float = 0.0,
    ) -> None:
        """`Keeper` says when `save` is called."""
        staged, resumed = stage_settings(settings), settings.checkpoint
        preset = PRESETS[staged.preset]
        self.plan = pb.StreamPlan(
            long_side_pixels=preset.long_side_pixels,
            tick_gap_seconds=preset.tick_gap_seconds,
            colour=preset.colour,
            methods=staged.methods,
            max_frame_pixels=MAX_FRAME_PIXELS,
        )
        self._camera_id = settings.camera_id
        self._profile = (profile or Profile()).for_stages(stage_names(staged))
        self._stream_id = resumed.stream_id
        self._intake = Intake(preset, resumed)
        open_event = decisions.Event.FromString(resumed.open_event.SerializeToString())
        self._judge = Judge(staged, open_event if open_event.id else None)
        self._remembered(self._judge.blind(decisions.BLIND_CAUSE_OFFLINE, self._intake.clock.time_seconds))
        self._pipeline = Pipeline(staged, self._profile, connect)
        self._next_tick = 0
        self._lagged_normal = deque([False] * VERDICT_LAG_TICKS)
        self.keeper = Keeper(settings, self.plan, save, save_patience_seconds)

    def judge(
        self, frames: Iterable[pb.Frame], stale: int = 0, behind: bool = False
    ) -> Iterator[decisions.Decision]:
        """A decision for each frame. Frames are read up to a second ahead, so pass a live source's as they come.

        If a frame is bad, those before it get their decisions first. The first `stale` frames are not analysed.
        A stream that is `behind` analyses only its newest tick: evenly spaced ticks show more than pairs with gaps.
        """
        batch: list[Arrival] = []
        ticks = 0
        try:
            for number, frame in enumerate(frames):
                batch.append(arrival := self._intake.take(frame, number < stale))
                ticks += arrival.picture is not None
                if ticks == VERDICT_LAG_TICKS or len(batch) == MAX_BATCH_FRAMES:
                    full, batch, ticks = batch, [], 0
                    yield from self._decide(full, behind)
        except CrowdpulseError:
            yield from self._decide(batch, behind)
            raise
        yield from self._decide(batch, behind)

    def _decide(self, batch: list[Arrival], behind: bool) -> list[decisions.Decision]:
        if behind:
            for older in [arrival for arrival in batch if arrival.picture is not None][:-1]:
                older.handling, older.picture = decisions.HANDLING_SKIPPED, None
        views = [(self._tick(a), View(a.picture)) for a in batch if a.picture is not None]
        analyses = iter(self._pipeline.analyse(views) if views else ())
        decided = [self._decision(arrival, analyses) for arrival in batch]
        self.keeper.save_if_due(self.profile, self._intake.clock.time_seconds)
        return decided

    def _decision(self, arrival: Arrival, analyses: Iterator[Analysis]) -> decisions.Decision:
        if arrival.picture is not None:
            decision = self._remembered(self._verdict(next(analyses), arrival))
        elif arrival.offline_reason:
            cause = decisions.BLIND_CAUSE_OFFLINE
            decision = self._remembered(
                self._judge.blind(cause, arrival.time_seconds, arrival.offline_reason)
            )
        else:
            decision = decisions.Decision()
            decision.CopyFrom(self._latest)
        decision.frame_index, decision.time_seconds = arrival.index, arrival.time_seconds
        decision.handling = arrival.handling
        if arrival.capture_time is not None:
            decision.capture_time.CopyFrom(arrival.capture_time)
        return decision

    def _remembered(self, verdict: decisions.Decision) -> decisions.Decision:
        verdict.camera_id = self._camera_id
        self._latest = carried(verdict)
        return verdict

    def _tick(self, arrival: Arrival) -> Tick:
        self._next_tick += 1
        return Tick(self._next_tick - 1, arrival.time_seconds, self._lagged_normal.popleft(), arrival.index)

    def _verdict(self, analysis: Analysis, arrival: Arrival) -> decisions.Decision:
        if retired := {name: o.retired for name, o in analysis.opinions.items() if o.retired}:
            self._profile = self._profile.with_snapshots(retired)  # for a rollback of the model
            self.keeper.await_relearning()
        verdict = self._judge.verdict(analysis, partial(arrival.event_id, self._camera_id))
        self._lagged_normal.append(verdict.state in (decisions.STATE_NORMAL, decisions.STATE_LEARNING))
        self.keeper.note(verdict)
        return verdict

    def profile(self) -> Profile:
        """All that has been learned so far."""
        self._profile = self._profile.with_snapshots(self._pipeline.snapshots())
        return self._profile

    def checkpoint(self) -> pb.Checkpoint:
        """Covers every frame given so far. `judge` reads ahead, so take one only between calls."""
        checkpoint = self.progress()
        checkpoint.profile = encode(self.profile().to_artifact())
        return checkpoint

    def progress(self) -> pb.Checkpoint:
        """A checkpoint without its profile, which costs next to nothing."""
        clock = self._intake.clock
        return pb.Checkpoint(
            stream_id=self._stream_id,
            open_event=self._judge.events.open,
            next_frame_index=self._intake.next_index,
            time_seconds=clock.time_seconds,
            source_time_seconds=clock.source_seconds or 0.0,
        )

    def close(self) -> None:
        try:
            self.keeper.close(self.profile)
        finally:
            self._pipeline.close()
