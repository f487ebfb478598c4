"""The gateway's stream, over gRPC."""

import logging
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing

import grpc

from crowdpulse.artifacts import Store
from crowdpulse.client.security import Security
from crowdpulse.client.transport import MAX_MESSAGE_BYTES
from crowdpulse.errors import InputError
from crowdpulse.gateway.opening import open_stream
from crowdpulse.gateway.settings import stage_settings
from crowdpulse.gateway.stream import CameraStream
from crowdpulse.scoring.registry import METHODS
from crowdpulse.serving import metrics
from crowdpulse.serving.admission import Admission
from crowdpulse.serving.backlog import Backlog
from crowdpulse.serving.config import Limits
from crowdpulse.serving.convoy import Departures
from crowdpulse.serving.inbox import EndOfStreamError, LeaveError
from crowdpulse.serving.meter import StreamMeter, start_counters
from crowdpulse.serving.remote_link import RemoteLink
from crowdpulse.serving.reopening import StageReplicas
from crowdpulse.serving.responder import Responder
from crowdpulse.serving.route import Route
from crowdpulse.stage.interface import Snapshot, StageSettings
from crowdpulse.stage.presets import PRESETS
from crowdpulse.v1 import gateway_pb2 as pb
from crowdpulse.v1 import gateway_pb2_grpc
from crowdpulse.v1.stage_pb2_grpc import StageServiceStub

SILENT_DEADLINES = {True: 30, False: 60}
"""By whether the stream is live: the stages' deadlines that may pass, one after another, before a response."""

log = logging.getLogger(__name__)


class GatewayService(gateway_pb2_grpc.GatewayServiceServicer):
    full_name = pb.DESCRIPTOR.services_by_name["GatewayService"].full_name

    def __init__(
        self,
        targets: Mapping[str, str],
        security: Security,
        store: Store,
        limits: Limits,
        admission: Admission,
    ) -> None:
        """`targets` says where each stage's replicas are, and `security` how to call them."""
        self._store, self._limits, self._admission = store, limits, admission
        self._stages = {
            name: StageReplicas(name, target, security, lambda channel: StageServiceStub(channel).Run)
            for name, target in targets.items()
        }
        self._methods = [name for name in METHODS if name in targets]
        self._departures = Departures()
        start_counters()
        for name in targets:
            metrics.MISSING.labels(name)

    def add_to(self, server: grpc.Server) -> None:
        gateway_pb2_grpc.add_GatewayServiceServicer_to_server(self, server)

    def Watch(  # noqa: N802
        self, request_iterator: Iterator[pb.WatchRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.WatchResponse]:
        return self._admission.serve(Backlog, self._watch, request_iterator, context)

    def _watch(self, backlog: Backlog) -> Generator[pb.WatchResponse, None, None]:
        if (first := backlog.take()) is None:
            raise InputError("The stream ended before its settings. Send them in the first request.")
        preset = self._keep_to_served_methods(first.settings).preset
        deadline_seconds = self._limits.deadline_seconds or PRESETS[preset].deadline_seconds
        with (
            closing(Route(first.settings, preset, deadline_seconds, self._departures)) as route,
            closing(self._open(first.settings, route)) as stream,
            closing(StreamMeter(route.camera_id, route.live)) as meter,
        ):
            del first  # it may hold a profile
            log.info("A stream opened.", extra={"camera_id": route.camera_id})
            responder = Responder(stream, meter, route.live)
            yield responder.greeting()
            try:
                while (batch := backlog.take_frames()) is not None:
                    yield from responder.answer(batch)
            except LeaveError:
                yield responder.farewell()
                raise
            yield responder.farewell()

    def _keep_to_served_methods(self, settings: pb.StreamSettings) -> StageSettings:
        """Narrows the default methods to those that have a service, and refuses a named one that has none."""
        asked = stage_settings(settings)
        served = [name for name in asked.methods if name in self._methods]
        if len(served) < len(asked.methods) and any(name.strip() for name in settings.methods):
            raise EndOfStreamError(
                grpc.StatusCode.FAILED_PRECONDITION,
                f"it has no service for {', '.join(name for name in asked.methods if name not in served)}. "
                f"Choose from {', '.join(self._methods)}, or start that service and name it in --stage.",
            )
        settings.methods[:] = served or self._methods
        return stage_settings(settings)

    def _open(self, settings: pb.StreamSettings, route: Route) -> CameraStream:
        def connect(name: str, staged: StageSettings, parts: Sequence[Snapshot]) -> RemoteLink:
            return RemoteLink(name, staged, parts, self._stages[name], route)

        stream = open_stream(settings, self._store, connect)
        stream.plan.max_message_bytes = MAX_MESSAGE_BYTES
        stream.plan.max_idle_seconds = self._limits.idle_seconds
        stream.plan.max_silent_seconds = SILENT_DEADLINES[route.live] * max(route.deadline_seconds, 1.0)
        return stream
