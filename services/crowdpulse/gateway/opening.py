"""Opens a stream with its camera's profile and, if it may save one, a writer."""

import logging
import uuid
from contextlib import suppress

from crowdpulse.artifacts import Store, check_name, decode
from crowdpulse.errors import CrowdpulseError, UnavailableError
from crowdpulse.gateway.links import Connect, in_process
from crowdpulse.gateway.profile import Profile
from crowdpulse.gateway.saving import LOAD_FAILURES
from crowdpulse.gateway.stream import CameraStream
from crowdpulse.gateway.writer import Writer
from crowdpulse.scoring.models import Models
from crowdpulse.v1 import gateway_pb2 as pb

DISK_SECONDS = 2.0  # a live stream waits for a save to a folder, which takes milliseconds, but not to S3

log = logging.getLogger(__name__)


def open_stream(settings: pb.StreamSettings, store: Store, connect: Connect | None = None) -> CameraStream:
    """A file never changes a profile that exists, so that a run can be repeated."""
    settings = _with_stream_id(settings)
    camera_id, live = settings.camera_id, settings.mode == pb.MODE_LIVE
    version, stored = (_load_for_live if live else _load)(store, camera_id) if camera_id else (None, None)
    profile = stored
    if resumed := settings.checkpoint.profile:
        profile = Profile.from_artifact(decode(resumed, "The checkpoint"), "The checkpoint")
    connect = connect or in_process(Models(store))
    if not camera_id or (stored and not live):
        return CameraStream(settings, connect, profile)
    writer = Writer(store, camera_id, settings.checkpoint.stream_id, version)
    stream = CameraStream(settings, connect, profile, writer.save, 0.0 if store.remote else DISK_SECONDS)
    if not writer.claim():
        stream.keeper.stop(f"Another stream has the camera id {camera_id}, and saves its profile.")
    return stream


def save_profile(store: Store, camera_id: str, profile: Profile) -> int:
    """Returns the new version."""
    return store.profiles.save(camera_id, profile.to_artifact())


def _with_stream_id(settings: pb.StreamSettings) -> pb.StreamSettings:
    named = pb.StreamSettings()
    named.CopyFrom(settings)
    named.checkpoint.stream_id = settings.checkpoint.stream_id or uuid.uuid4().hex
    return named


def _load(store: Store, camera_id: str, version: int | None = None) -> tuple[int | None, Profile | None]:
    """The current version's number, and that profile or the one asked for."""
    current = store.profiles.current(camera_id)
    artifact = store.profiles.load(camera_id, version) if current else None
    return current, Profile.from_artifact(artifact, f"The profile of {camera_id}") if artifact else None


def _load_for_live(store: Store, camera_id: str) -> tuple[int | None, Profile | None]:
    """A camera is watched whatever the store says: with the profile before a spoilt one, or else with none."""
    check_name(camera_id)
    try:
        return _load(store, camera_id)
    except CrowdpulseError as error:
        LOAD_FAILURES.inc()
        log.warning("%s is watched without its current profile. %s", camera_id, str(error))
        if isinstance(error, UnavailableError):
            return None, None
    history: tuple[int | None, ...] = ()
    with suppress(CrowdpulseError):
        history = store.profiles.history(camera_id)
        if earlier := history[-2:-1] and history[-2]:
            return _load(store, camera_id, earlier)
    return history[-1] if history else None, None
