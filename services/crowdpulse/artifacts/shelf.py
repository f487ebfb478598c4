"""The versions of one kind of artifact."""

from dataclasses import replace

from crowdpulse.artifacts.format import Artifact, BadArtifactError, decode, encode
from crowdpulse.artifacts.names import NAME, check_name
from crowdpulse.artifacts.objects import Objects, Series
from crowdpulse.artifacts.pointers import Pointer, PointerLog
from crowdpulse.errors import InputError


class NoSuchVersionError(InputError):
    """The version was never published, or has been pruned."""


class Shelf:
    """Under each name: immutable versions numbered from 1, of which at most one is current."""

    def __init__(
        self, objects: Objects, kind: str, kept_versions: int | None = None, has_default: bool = False
    ) -> None:
        """With `kept_versions`, each save prunes to that many.

        With `has_default`, something serves while no version is current, so the first promotion can be undone.
        """
        self._has_default = has_default
        self._objects = objects
        self._kind = kind
        self._kept_versions = kept_versions

    def names(self) -> list[str]:
        """Every name that has a version, current or not."""
        names = self._objects.children(f"{self._kind}s", folders=True)
        return sorted(name for name in names if NAME.fullmatch(name) and self.versions(name))

    def versions(self, name: str) -> list[int]:
        """Oldest first."""
        return self._versions(name).numbers()

    def current(self, name: str) -> int | None:
        return self._pointers(name).read().current

    def history(self, name: str) -> tuple[int | None, ...]:
        """What rollback steps through, ending with the current version. Empty if none was ever promoted."""
        return self._pointers(name).read().history

    def load(self, name: str, version: int | None = None) -> Artifact | None:
        """That version, which must exist; or else the current one, or None if none is current."""
        if version is not None:
            return self._read(name, version)
        while (current := self.current(name)) is not None:
            try:
                return self._read(name, current)
            except NoSuchVersionError:
                if self.current(name) == current:  # otherwise it was replaced and pruned just now
                    raise BadArtifactError(
                        f"The current version of {self._label(name)}, {current}, is missing from the store. "
                        "Roll back to an earlier version, or make it again."
                    ) from None
        return None

    def publish(self, name: str, artifact: Artifact) -> int:
        """Adds a version without making it current."""
        files, data = self._versions(name), encode(artifact)
        version = files.last() + 1
        while not files.create(version, data):
            version += 1
        return version

    def promote(
        self, name: str, version: int, unless_changed_from: tuple[int | None, ...] | None = None
    ) -> None:
        """Makes a version current, if it is whole, and if the history is still the one given."""

        def change(pointer: Pointer) -> Pointer:
            if unless_changed_from not in (None, pointer.history) and pointer.current != version:
                raise InputError(
                    f"The current version of {self._label(name)} changed meanwhile, so {version} was not "
                    "promoted. Compare it again."
                )
            if self._has_default and not pointer.history:
                pointer = _pointing_at(pointer, None)
            if not pointer.keeps(version):
                raise self._no_such_version(name, version)
            return _pointing_at(pointer, version)

        self._read(name, version)
        self._pointers(name).update(change, mend=True)

    def save(self, name: str, artifact: Artifact) -> int:
        """Publishes and promotes."""
        while True:
            version = self.publish(name, artifact)
            try:
                self.promote(name, version)
            except NoSuchVersionError:
                continue  # other writers have overtaken and pruned it
            if self._kept_versions is not None:
                self.prune(name, self._kept_versions)
            return version

    def rollback(self, name: str) -> int | None:
        """Undoes the latest promotion or reset, and returns the version that is then current, if any."""

        def change(pointer: Pointer) -> Pointer:
            if len(pointer.history) < 2:
                if not self._has_default:
                    self._check_exists(name)
                raise InputError(f"There is no earlier version of {self._label(name)} to roll back to.")
            return replace(pointer, history=pointer.history[:-1])

        return self._pointers(name).update(change).current

    def reset(self, name: str) -> None:
        """Leaves no version current, and deletes none."""
        self._check_exists(name)
        self._pointers(name).update(lambda pointer: _pointing_at(pointer, None), mend=True)

    def prune(self, name: str, keep: int) -> None:
        """Deletes all but the newest `keep` versions, and the last `keep` that rollback steps through."""
        if keep < 1:
            raise ValueError("At least one version must be kept.")
        files = self._versions(name)
        versions = files.numbers()
        if len(versions) <= keep:
            return
        # The pointer gives versions up before they go, so that nobody can promote one in between.
        pointer = self._pointers(name).update(
            lambda old: Pointer(old.history[-keep:], max(old.pruned_below, versions[-keep]))
        )
        for version in versions:
            if not pointer.keeps(version):
                files.delete(version)

    def _check_exists(self, name: str) -> None:
        if not self.versions(name):
            raise InputError(f"The store has no {self._label(name)}. Check the name and the store.")

    def _read(self, name: str, version: int) -> Artifact:
        data = self._versions(name).read(version)
        if data is None:
            raise self._no_such_version(name, version)
        return decode(data, f"Version {version} of {self._label(name)}")

    def _no_such_version(self, name: str, version: int) -> NoSuchVersionError:
        return NoSuchVersionError(f"The store has no version {version} of {self._label(name)}.")

    def _label(self, name: str) -> str:
        return f"{self._kind} {name}"

    def _versions(self, name: str) -> Series:
        return Series(self._objects, f"{self._kind}s/{check_name(name)}/versions", ".artifact")

    def _pointers(self, name: str) -> PointerLog:
        files = Series(self._objects, f"{self._kind}s/{check_name(name)}/pointers", ".json")
        return PointerLog(files, self._label(name))


def _pointing_at(pointer: Pointer, version: int | None) -> Pointer:
    if pointer.history[-1:] == (version,):
        return pointer
    return replace(pointer, history=(*pointer.history, version))
