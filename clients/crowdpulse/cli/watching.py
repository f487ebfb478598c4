"""Wires a source, a gateway and the outputs together."""

import math
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

from crowdpulse.artifacts import Store
from crowdpulse.cli import terminal
from crowdpulse.cli.destinations import Destinations
from crowdpulse.cli.serve import quiet_grpc
from crowdpulse.client.security import Security
from crowdpulse.client.session import Session, decide, decide_live, decide_with_frames
from crowdpulse.errors import InputError, UnavailableError
from crowdpulse.report.events import EventLog
from crowdpulse.v1 import decision_pb2 as pb
from crowdpulse.v1.gateway_pb2 import StreamSettings
from crowdpulse.video.locations import Location
from crowdpulse.video.sources import Source, open_source

__all__ = ["Destinations", "embedded_session", "remote_session", "watch_source"]

MIN_USEFUL_FPS, MAX_LIKELY_FPS = 3.0, 125.0


@contextmanager
def embedded_session(settings: StreamSettings, store: str | None) -> Iterator[Session]:
    from crowdpulse.gateway.opening import open_stream
    from crowdpulse.stage.threads import use_one_thread

    use_one_thread()
    with closing(open_stream(settings, Store(store))) as stream:
        yield stream


@contextmanager
def remote_session(settings: StreamSettings, server: str, security: Security) -> Iterator[Session]:
    quiet_grpc()
    from crowdpulse.client.remote import Client
    from crowdpulse.stage.threads import use_one_thread

    use_one_thread()
    with Client(server, security) as client:
        try:
            stream = client.open(settings)
        except UnavailableError as error:
            raise UnavailableError(
                f"{str(error).rstrip('.')}. Check --server, and that it is running."
            ) from None
        with stream:
            yield stream


def watch_source(
    location: str | Location,
    fps: float | None,
    settings: StreamSettings,
    unopened: AbstractContextManager[Session],
    destinations: Destinations,
) -> None:
    try:
        if isinstance(location, str):
            _watch(location, fps, settings, unopened, destinations)
        elif fps:
            raise InputError("A live camera keeps its own time. Leave --fps out.")
        else:
            _watch_live(location, settings, unopened, destinations)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _watch(
    location: str,
    fps: float | None,
    settings: StreamSettings,
    unopened: AbstractContextManager[Session],
    destinations: Destinations,
) -> None:
    destinations.check(Path(location))
    log, last = EventLog(), pb.Decision()
    with ExitStack() as stack:
        source = stack.enter_context(open_source(location, fps))
        session = stack.enter_context(unopened)
        outputs = destinations.open(stack, source, settings.sensitivity)
        frames = terminal.frames_with_progress(source)
        if outputs:
            for frame, last in decide_with_frames(session, frames):
                log.add(last)
                for output in outputs:
                    output.add(frame, last)
        else:
            for last in decide(session, frames):
                log.add(last)
    _warn(source, session)
    if not log.judged_seconds and last.state not in (pb.STATE_NORMAL, pb.STATE_ALARM):
        raise _nothing_judged(source.name, log, last, settings.learn_seconds)
    if session.plan.saves_profile:  # so that a mistyped id does not pass for a camera that was learned
        terminal.note(f"{settings.camera_id} had no profile. It now has one, learned from {source.name}.")
    terminal.print_events(log, destinations.summary)


def _watch_live(
    location: Location,
    settings: StreamSettings,
    unopened: AbstractContextManager[Session],
    destinations: Destinations,
) -> None:
    from crowdpulse.video.live import LiveSource

    destinations.check(Path(location.name))
    log, commentary = EventLog(), terminal.Commentary(destinations.summary)
    with ExitStack() as stack:
        session = stack.enter_context(unopened)  # first, or frames would go stale while it opens
        source = stack.enter_context(LiveSource(location))
        source.connect()
        outputs = destinations.open(stack, source, settings.sensitivity)
        stack.enter_context(_on_interrupt(source.stop))
        terminal.note(f"Watching {source.name}. Ctrl-C ends it.")
        for frame, decision in decide_live(session, source.frames()):
            log.add(decision)
            commentary.add(decision)
            for output in outputs:
                output.add(frame, decision)
    _warn(source, session)
    terminal.print_events(log, destinations.summary)


@contextmanager
def _on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM calls `stop`. Another interrupts as usual."""
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def interrupted(*_: object) -> None:
        restore()
        stop()

    for number in usual:
        signal.signal(number, interrupted)
    try:
        yield
    finally:
        restore()


def _warn(source: Source, session: Session) -> None:
    for warning in filter(None, (source.warning, session.plan.not_saving_reason)):
        terminal.note(f"crowdpulse: {warning}")


def _nothing_judged(name: str, log: EventLog, last: pb.Decision, learn_seconds: float) -> InputError:
    ended = f"{name} ended after {last.time_seconds:.1f} s"
    if log.state_seconds[pb.STATE_BLIND] > log.state_seconds[pb.STATE_LEARNING]:
        cause = max(log.blind_seconds, key=log.blind_seconds.__getitem__)
        return InputError(
            f"{ended}, and was never judged: it was mostly blind ({cause}). Check its picture and --fps."
        )
    fps = (log.frames - 1) / last.time_seconds
    if last.learned_seconds < last.time_seconds / 2 and fps < MIN_USEFUL_FPS:
        return InputError(
            f"{ended}, and was never judged: at {fps:.2g} frames a second, motion cannot be followed. "
            "Record at 5 or more, or pass --fps if its timestamps are wrong."
        )
    if last.learned_seconds >= learn_seconds:
        return InputError(
            f"{ended}, before learning did: too little moved. Pass a video in which people walk."
        )
    shorter = math.floor(last.learned_seconds * 2 / 3)
    advice = f"Pass --learn {shorter}, or a longer video" if shorter >= 3 else "Pass a longer video"
    if fps > MAX_LIKELY_FPS:
        advice = f"If it was not filmed at {fps:.0f} frames a second, pass --fps"
    return InputError(f"{ended}, before learning did ({learn_seconds:g} s). {advice}.")
