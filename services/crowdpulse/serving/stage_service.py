"""The one shell that serves any stage."""

import reprlib
import secrets
import threading
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any

import grpc

from crowdpulse.errors import UnavailableError
from crowdpulse.gateway.links import open_stage
from crowdpulse.gateway.settings import stage_settings
from crowdpulse.scoring.models import Models
from crowdpulse.scoring.registry import METHODS
from crowdpulse.serving.admission import Admission
from crowdpulse.serving.codec import from_record
from crowdpulse.serving.inbox import EndOfStreamError, Inbox, LeaveError
from crowdpulse.serving.served_stage import ServedStage
from crowdpulse.stage.interface import Snapshot, StageSettings
from crowdpulse.stage.presets import DEFAULT
from crowdpulse.v1 import stage_pb2 as pb
from crowdpulse.v1 import stage_pb2_grpc
from crowdpulse.v1.gateway_pb2 import StreamSettings


class StageService(stage_pb2_grpc.StageServiceServicer):
    """Each stream has its own stage and its own thread."""

    full_name = pb.DESCRIPTOR.services_by_name["StageService"].full_name

    def __init__(self, name: str, models: Models, admission: Admission, batches: bool = False) -> None:
        """A scorer that `batches` across streams needs their ticks side by side, so it gives out no tickets."""
        self._name, self._models, self._admission, self._batches = name, models, admission, batches
        self._by_ticket: dict[str, tuple[ServedStage, Inbox[pb.RunRequest]]] = {}
        self._live_turn, self._file_turn = threading.RLock(), threading.RLock()
        # Loads code and model now: one that cannot run stops the start, and no stream waits for it.
        open_stage(
            name, stage_settings(StreamSettings(methods=[name] if name in METHODS else [])), (), models
        )

    def add_to(self, server: grpc.Server) -> None:
        stage_pb2_grpc.add_StageServiceServicer_to_server(self, server)

    def Run(  # noqa: N802
        self, request_iterator: Iterator[pb.RunRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.RunResponse]:
        return self._admission.serve(Inbox, self._run, request_iterator, context)

    def RunTogether(  # noqa: N802
        self, request: pb.RunTogetherRequest, context: grpc.ServicerContext
    ) -> pb.RunTogetherResponse:
        together = pb.RunTogetherResponse()
        with self._live_turn:
            for part in request.requests:
                stage, inbox = self._by_ticket.get(part.ticket, (None, None))
                if stage and inbox and inbox.keep_open() and (response := stage.try_answer(part.request)):
                    together.responses[part.ticket].CopyFrom(response)
        return together

    def _run(self, inbox: Inbox[pb.RunRequest]) -> Generator[pb.RunResponse, None, None]:
        if (request := inbox.take()) is None:
            return
        ticket = secrets.token_urlsafe()
        with closing(self._open(request.opening)) as stage:
            self._by_ticket[ticket] = stage, inbox
            try:
                yield pb.RunResponse(ticket="" if self._batches else ticket)
                while (request := inbox.take()) is not None:
                    yield stage.answer(request)
            except LeaveError:
                yield stage.farewell()
            finally:
                del self._by_ticket[ticket]

    def _open(self, opening: pb.StageOpening) -> ServedStage:
        if opening.stage != self._name:
            raise EndOfStreamError(
                grpc.StatusCode.FAILED_PRECONDITION,
                f"it is {self._name}, not {reprlib.repr(opening.stage)}. Correct the gateway's --stage.",
            )
        snapshots = [from_record(Snapshot, record) for record in opening.snapshots]
        settings = from_record(StageSettings, opening.settings)
        try:
            stage = open_stage(self._name, settings, snapshots, self._models)
        except UnavailableError as error:  # the other stages can go on judging
            raise EndOfStreamError(grpc.StatusCode.UNAVAILABLE, str(error)) from None
        return ServedStage(self._name, stage, self._turn(settings))

    def _turn(self, settings: StageSettings) -> AbstractContextManager[Any]:
        """Threads that work at once swap the interpreter at every NumPy call, which can double a tick's cost.

        Live cameras take turns apart from files, so that they never wait behind them.
        """
        if self._batches or settings.preset != DEFAULT.name:
            return nullcontext()
        return self._live_turn if settings.keeps_learning else self._file_turn
