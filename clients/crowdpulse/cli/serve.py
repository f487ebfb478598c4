"""`crowdpulse serve`, and the options with which other commands reach a service."""

import errno
import os
import socket
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdpulse.cli import options
from crowdpulse.cli.options import flag, option
from crowdpulse.errors import InputError

if TYPE_CHECKING:
    from crowdpulse.client.addresses import Address


class LogLevel(StrEnum):
    DEBUG = auto()
    INFO = auto()
    WARNING = auto()
    ERROR = auto()


Token = Annotated[str | None, option("token", "The bearer token. Prefer CROWDPULSE_TOKEN.", "TEXT")]
Tls = Annotated[bool, flag("tls", "Call with TLS, and trust the public authorities.")]
TlsCa = Annotated[Path | None, option("tls-ca", "Call with TLS, and trust these certificates.", "FILE")]
Insecure = Annotated[bool, flag("insecure", "Allow plain text, and no token, beyond this machine.")]


def serve(
    service: Annotated[
        str | None,
        typer.Argument(metavar="[SERVICE]", help="gateway, motion, features, or a method. Default: all."),
    ] = None,
    listen: Annotated[
        str | None,
        option("listen", "Default: 127.0.0.1:50051 for the gateway. Port 0 is a free one.", "HOST:PORT"),
    ] = None,
    metrics: Annotated[
        str | None, option("metrics", "Plain HTTP for /metrics, /healthz and /readyz.", "HOST:PORT")
    ] = None,
    stage: Annotated[
        list[str] | None, option("stage", "Where the gateway finds a stage's replicas.", "NAME=HOST:PORT,...")
    ] = None,
    methods: options.Methods = None,
    store: options.Store = None,
    device: options.Device = options.DeviceName.AUTO,
    token: Token = None,
    tls_cert: Annotated[
        Path | None, option("tls-cert", "Serve with TLS, with this certificate.", "FILE")
    ] = None,
    tls_key: Annotated[Path | None, option("tls-key", "The certificate's key.", "FILE")] = None,
    tls: Tls = False,
    tls_ca: TlsCa = None,
    insecure: Insecure = False,
    max_streams: Annotated[int, option("max-streams", "Refuse streams past this many.", "N")] = 64,
    idle_seconds: Annotated[
        float, option("idle-seconds", "Close a stream that is silent this long.", "S")
    ] = 60,
    drain_seconds: Annotated[
        float, option("drain-seconds", "Time for streams to leave on stopping.", "S")
    ] = 10,
    max_stream_seconds: Annotated[
        float | None, option("max-stream-seconds", "Hand streams over at about this age.", "S")
    ] = None,
    deadline_seconds: Annotated[
        float | None, option("deadline-seconds", "A stage is lost if a tick takes longer. Default: 1.", "S")
    ] = None,
    log_level: Annotated[
        LogLevel, option("log-level", "The least that is logged.", case_sensitive=False)
    ] = LogLevel.INFO,
    with_parent: Annotated[bool, typer.Option("--with-parent", hidden=True)] = False,
) -> None:
    """Run one service, or all of them as local processes that stop together."""
    quiet_grpc()
    options.use_device(device)
    from crowdpulse.artifacts import Store
    from crowdpulse.client.addresses import Address
    from crowdpulse.client.security import Security
    from crowdpulse.serving import catalogue
    from crowdpulse.serving.config import Limits, Listener
    from crowdpulse.serving.logs import log_as_json
    from crowdpulse.serving.running import Runner, stage_targets
    from crowdpulse.stage.threads import use_one_thread

    name = catalogue.known(service or catalogue.GATEWAY, catalogue.SERVICES)
    address = Address.parse(listen) if listen else catalogue.default_address(name)
    usual_metrics = catalogue.ANY_PORT if listen else catalogue.default_metrics_address(name)
    security = Security(token, tls, tls_ca or (None if tls else tls_cert), insecure)
    runner = Runner(
        Listener(
            address, Address.parse(metrics) if metrics else usual_metrics, token, tls_cert, tls_key, insecure
        ),
        Limits(max_streams, idle_seconds, drain_seconds, max_stream_seconds, deadline_seconds),
        Store(store),
    )
    stages = catalogue.stages_for(options.method_names(methods))
    use_one_thread()
    log_as_json(name, log_level)
    runner.stop_on_signals(with_parent)
    if service is None and stage:
        raise InputError("--stage names services that run elsewhere. Use it with: crowdpulse serve gateway")
    if service is None:
        _check_free(address)
        runner.run_all(stages, log_level)
    elif name == catalogue.GATEWAY:
        runner.run_gateway(stage_targets(stage or (), stages), security)
    else:
        runner.run_stage(name)


def _check_free(address: "Address") -> None:
    """The gateway listens last, after each stage has started and had its own complaint."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        socket.create_server((address.host, address.port), family=family).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"{address} is in use. Stop what serves there, or pass another --listen."
            ) from None


def quiet_grpc() -> None:
    """gRPC's own log is not JSON, and repeats what its errors say. Call this before it is imported."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
