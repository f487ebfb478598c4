"""The way in to a gateway and its replicas."""

from collections.abc import Sequence
from typing import Any, Literal, Self, TypedDict, Unpack
from weakref import WeakSet

from crowdpulse.client.connection import Connection, Gateways
from crowdpulse.client.security import Security
from crowdpulse.client.stream import Stream
from crowdpulse.errors import InputError
from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.v1.decision_pb2 import Zone
from crowdpulse.v1.gateway_pb2_grpc import GatewayServiceStub

DEFAULT_TARGET = "127.0.0.1:50051"
RETRY_SECONDS = 60.0  # how long a broken stream is tried again: enough for a gateway to be restarted
PRESETS = {"default": pb.PRESET_DEFAULT, "paper": pb.PRESET_PAPER}


class Settings(TypedDict, total=False):
    """Fields of StreamSettings, which gateway.proto describes."""

    learn_seconds: float
    methods: Sequence[str]
    preset: "Literal['default', 'paper'] | pb.Preset.ValueType"
    sensitivity: float
    include_overlay: bool
    include_tracks: bool
    models: Sequence[str]
    checkpoint: pb.Checkpoint
    zones: Sequence[Zone]
    lesson_id: str
    forgotten_lessons: Sequence[str]


def _message(settings: dict[str, Any]) -> pb.StreamSettings:
    message = pb.StreamSettings()
    for name, value in settings.items():
        if name not in (*Settings.__annotations__, "camera_id", "mode"):
            raise InputError(
                f"There is no setting {name}. Choose from {', '.join(Settings.__annotations__)}."
            )
        if isinstance(value, str) and name == "preset":
            value = PRESETS.get(value.lower(), value)
        elif isinstance(value, str) and message.DESCRIPTOR.fields_by_name[name].is_repeated:
            value = value.split(",")  # protobuf would take each letter for a name
        try:
            message.MergeFrom(pb.StreamSettings(**{name: value}))
        except (TypeError, ValueError) as error:
            raise InputError(f"The setting {name} cannot be used: {error}. See gateway.proto.") from None
    return message


class Client:
    """Share one between cameras and threads."""

    def __init__(
        self,
        target: str = DEFAULT_TARGET,
        security: Security | None = None,
        retry_seconds: float = RETRY_SECONDS,
    ) -> None:
        """`target` is HOST:PORT, dns:///HOST:PORT, or several with commas."""
        self._gateways = Gateways(
            "gateway", target, security or Security(), lambda channel: GatewayServiceStub(channel).Watch
        )
        self._retry_seconds = retry_seconds
        self._connections: WeakSet[Connection] = WeakSet()

    def watch(self, camera_id: str = "", *, live: bool = False, **settings: Unpack[Settings]) -> Stream:
        """A live stream skips stale frames; any other slows its sender down."""
        mode = pb.MODE_LIVE if live else pb.MODE_LOSSLESS
        return self.open(_message({"camera_id": camera_id, "mode": mode, **settings}))

    def open(self, settings: pb.StreamSettings) -> Stream:
        """Raises UnavailableError at once if no replica takes the stream."""
        connection = Connection(self._gateways, settings, self._retry_seconds)
        self._connections.add(connection)
        return Stream(connection)

    def close(self) -> None:
        """Cancels the streams that are still open."""
        for connection in list(self._connections):
            connection.cancel()
        self._gateways.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
