"""One camera's normal: the snapshots of its stages."""

from collections.abc import Collection
from dataclasses import dataclass, field

from crowdpulse.artifacts import Artifact, BadArtifactError
from crowdpulse.errors import CrowdpulseError
from crowdpulse.stage.interface import Snapshot, nest, unnest

KEPT_VERSIONS_PER_STAGE = 4  # enough for both presets, each with a model to roll back to
MAX_PARTS = 16 * KEPT_VERSIONS_PER_STAGE


class ProfileTakenError(CrowdpulseError):
    """Another writer has the camera's profile, so this stream must not save it."""


def newest_first(snapshot: Snapshot, parts: tuple[Snapshot, ...]) -> tuple[Snapshot, ...]:
    others = (part for part in parts if part.version != snapshot.version)
    return (snapshot, *others)[:KEPT_VERSIONS_PER_STAGE]


@dataclass(frozen=True)
class Profile:
    parts: dict[str, tuple[Snapshot, ...]] = field(default_factory=dict)
    """By stage: what it learned under each version, newest first."""

    @property
    def can_judge(self) -> bool:
        """Whether every stage had finished learning, under its newest version."""
        return bool(self.parts) and all(snapshots[0].complete for snapshots in self.parts.values())

    def for_stages(self, stages: Collection[str]) -> "Profile":
        """Without what any other stage had only half learned: it could never finish, so nothing would be saved."""
        return Profile({s: parts for s, parts in self.parts.items() if s in stages or parts[0].complete})

    def with_snapshots(self, snapshots: dict[str, Snapshot]) -> "Profile":
        """Each snapshot takes the place of the part of its version; parts of other versions are kept."""
        parts = dict(self.parts)
        for stage, snapshot in snapshots.items():
            parts[stage] = newest_first(snapshot, parts.get(stage, ()))
        return Profile(parts)

    def to_artifact(self) -> Artifact:
        artifact = Artifact(metadata={"kind": "profile", "parts": []})
        for stage, snapshots in self.parts.items():
            for part in snapshots:
                artifact.metadata["parts"].append(
                    {"stage": stage, "version": part.version, "complete": part.complete}
                )
                artifact.arrays.update(nest(f"{stage}@{part.version}", part.arrays))
        return artifact

    @staticmethod
    def from_artifact(artifact: Artifact, name: str) -> "Profile":
        parts: dict[str, tuple[Snapshot, ...]] = {}
        try:
            if len(artifact.metadata["parts"]) > MAX_PARTS:
                raise BadArtifactError(f"{name} has more than {MAX_PARTS} parts. Learn the camera again.")
            for entry in artifact.metadata["parts"]:
                stage, version = str(entry["stage"]), str(entry["version"])
                snapshot = Snapshot(
                    version, unnest(f"{stage}@{version}", artifact.arrays), bool(entry["complete"])
                )
                parts[stage] = (*parts.get(stage, ()), snapshot)
        except (KeyError, TypeError):
            raise BadArtifactError(f"{name} is not a camera's profile. Learn the camera again.") from None
        return Profile(parts)
