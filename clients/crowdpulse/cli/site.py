"""`crowdpulse site`."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdpulse.cli import options, serve
from crowdpulse.errors import InputError

if TYPE_CHECKING:
    from crowdpulse.artifacts import Store
    from crowdpulse.client.remote import Client
    from crowdpulse.client.security import Security
    from crowdpulse.gateway.links import Connect
    from crowdpulse.site.config import Site
    from crowdpulse.site.messages import OpenSession, Resumable
    from crowdpulse.v1.gateway_pb2 import StreamSettings

RESUME_SECONDS = 20.0  # after this a broken stream is reported, and opened afresh


def site(
    file: Annotated[Path, typer.Argument(metavar="SITE.yaml", help="The cameras, and where alerts go.")],
    check: Annotated[
        bool,
        typer.Option("--check", metavar="", help="Try every camera once, write a contact sheet, and stop."),
    ] = False,
    store: Annotated[
        str | None,
        options.option("store", "Unless the file names one. Default: in its data folder.", "DIR|URL"),
    ] = None,
    token: serve.Token = None,
    tls: serve.Tls = False,
    tls_ca: serve.TlsCa = None,
    insecure: serve.Insecure = False,
) -> None:
    """Watch many cameras, with alerts, clips and a live page."""
    from crowdpulse.client.security import Security
    from crowdpulse.site.config import read_site

    settings = read_site(file)
    _check_streams(file, settings)
    if check:
        _check_cameras(settings)
        return
    from crowdpulse.site.running import run_site

    token = settings.token.get_secret_value() or token
    security = Security(token, settings.tls or tls, settings.tls_ca or tls_ca, settings.insecure or insecure)
    opener = _opener(settings, settings.store or store or str(settings.data / "store"), security)
    run_site(file, settings, opener, lambda address: print(f"The page is at {address}", flush=True))


def _check_streams(file: Path, settings: "Site") -> None:
    """What only a gateway can refuse, such as an unknown method."""
    from crowdpulse.gateway.settings import stage_settings
    from crowdpulse.v1.gateway_pb2 import StreamSettings

    for index, camera in enumerate(settings.cameras):
        try:
            stage_settings(StreamSettings(methods=camera.methods, zones=camera.zone_messages()))
        except InputError as error:
            raise InputError(f"{file}: cameras[{index}] cannot be used. {error}") from None


def _check_cameras(settings: "Site") -> None:
    from crowdpulse.site.checking import try_cameras, write_contact_sheet

    trials, sheet = try_cameras(settings.cameras), settings.data / "contact-sheet.jpg"
    for trial in trials:
        print(f"{'FAILED' if trial.tile is None else 'ok':6}  {trial.camera_id}: {trial.outcome}")
    write_contact_sheet(trials, sheet)
    print(f"Contact sheet: {sheet}")
    if failed := sum(trial.tile is None for trial in trials):
        raise InputError(f"{failed} of {len(trials)} camera(s) gave no picture. Check their sources.")


def _opener(settings: "Site", store: str, security: "Security") -> "OpenSession":
    from crowdpulse.artifacts import Store

    if settings.server:
        return partial(_remote, settings.server, security)
    return partial(_embedded, Store(store).location)


_SHARING = threading.Lock()  # cameras start together, and `cache` would let each build its own


@contextmanager
def _embedded(store: str, settings: "StreamSettings") -> Iterator["Resumable"]:
    from crowdpulse.gateway.opening import open_stream

    with _SHARING:
        stages = _stages(store)
    with closing(open_stream(settings, *stages)) as stream:
        yield stream


@contextmanager
def _remote(server: str, security: "Security", settings: "StreamSettings") -> Iterator["Resumable"]:
    with _SHARING:
        client = _client(server, security)
    with client.open(settings) as stream:
        yield stream


@cache
def _stages(location: str) -> tuple["Store", "Connect"]:
    """The cameras of one worker share its models."""
    from crowdpulse.artifacts import Store
    from crowdpulse.gateway.links import in_process
    from crowdpulse.scoring.models import Models
    from crowdpulse.stage.threads import use_one_thread

    use_one_thread()
    store = Store(location)
    return store, in_process(Models(store))


@cache
def _client(server: str, security: "Security") -> "Client":
    serve.quiet_grpc()
    from crowdpulse.client.remote import Client
    from crowdpulse.stage.threads import use_one_thread

    use_one_thread()
    return Client(server, security, RESUME_SECONDS)
