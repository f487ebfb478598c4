"""Lets only one stream save a camera's profile."""

import threading
from typing import ClassVar
from weakref import WeakValueDictionary

from crowdpulse.artifacts import Store
from crowdpulse.gateway.profile import Profile, ProfileTakenError

WRITER_KEY = "stream_id"


class Writer:
    """One stream's right to save. A rival in this process is found on opening; one elsewhere, on saving."""

    _claims: ClassVar["WeakValueDictionary[tuple[str, str], Writer]"] = WeakValueDictionary()
    _claiming = threading.Lock()

    def __init__(self, store: Store, camera_id: str, stream_id: str, version: int | None) -> None:
        self._store, self._camera_id, self._version = store, camera_id, version
        self.stream_id = stream_id

    def claim(self) -> bool:
        """The claim lasts as long as this object. A resumed stream takes over its own."""
        key = (self._store.location, self._camera_id)
        with self._claiming:
            if self._claims.get(key, self).stream_id != self.stream_id:
                return False
            self._claims[key] = self
        return True

    def save(self, profile: Profile) -> None:
        shelf, camera_id = self._store.profiles, self._camera_id
        if (current := shelf.current(camera_id)) != self._version:
            # An older one means a rollback, even if this stream wrote it.
            newer = shelf.load(camera_id) if (current or 0) > (self._version or 0) else None
            if newer is None or newer.metadata.get(WRITER_KEY) != self.stream_id:
                raise ProfileTakenError(
                    f"Another stream or a command has changed the profile of {camera_id}, and it is left as it is."
                )
        artifact = profile.to_artifact()
        artifact.metadata[WRITER_KEY] = self.stream_id
        self._version = shelf.save(camera_id, artifact)
