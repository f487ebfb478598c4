"""`crowdpulse watch`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from crowdpulse.cli import options, serve
from crowdpulse.cli.options import flag, option
from crowdpulse.errors import InputError


def _output(name: str, help_text: str, metavar: str) -> Any:
    def to_path(text: str) -> Path:
        if text.endswith(("/", os.sep)):  # Path would drop the slash, and a file would get the folder's name
            raise InputError(f"{text} names a folder. Give --{name} a file's name.")
        return Path(text)

    return option(name, help_text, metavar, parser=to_path)


def watch(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="A video file, a folder of images, an RTSP or HTTP URL, or /dev/videoN."
        ),
    ],
    decisions: Annotated[
        Path | None, _output("decisions", "Write a JSON line for each frame.", "FILE|-")
    ] = None,
    report: Annotated[Path | None, _output("report", "Write a report.", "FILE.html")] = None,
    video: Annotated[
        Path | None, _output("video", "Write the video with its verdicts drawn on.", "FILE.mp4")
    ] = None,
    camera: Annotated[
        str | None, option("camera", "Use this camera's profile, or store a first one.", "ID")
    ] = None,
    store: options.Store = None,
    learn: Annotated[
        float, option("learn", "Without a profile, learn from the first SECONDS.", "SECONDS")
    ] = 10,
    methods: options.Methods = None,
    preset: options.Preset = options.PresetName.DEFAULT,
    sensitivity: options.Sensitivity = 1,
    fps: options.Fps = None,
    model: options.Model = None,
    tracks: Annotated[
        bool, flag("tracks", "Add the track of each person to the decisions and the video.")
    ] = False,
    zones: Annotated[
        Path | None, option("zones", "Zones to name or ignore, as a site's camera has them.", "FILE.yaml")
    ] = None,
    user: Annotated[str, option("user", "The camera's user.", "NAME", show_default=False)] = "",
    password: Annotated[
        str,
        option("password", "The camera's password. Prefer CROWDPULSE_PASSWORD.", "TEXT", show_default=False),
    ] = "",
    udp: Annotated[bool, flag("udp", "Receive RTSP over UDP, in place of TCP.")] = False,
    server: Annotated[
        str | None,
        option("server", "Use this gateway, and its store. Default: run in this process.", "HOST:PORT"),
    ] = None,
    token: serve.Token = None,
    tls: serve.Tls = False,
    tls_ca: serve.TlsCa = None,
    insecure: serve.Insecure = False,
) -> None:
    """Judge every frame of a video or a live camera, and list its events. Ctrl-C ends a live one."""
    from crowdpulse.cli.watching import Destinations, embedded_session, remote_session, watch_source
    from crowdpulse.client.security import Security
    from crowdpulse.v1.gateway_pb2 import MODE_LIVE
    from crowdpulse.video.locations import Location, is_live

    settings = options.stream_settings(
        methods,
        preset,
        camera_id=camera,
        learn_seconds=learn,
        sensitivity=sensitivity,
        include_overlay=bool(video),
        include_tracks=tracks,
        models=model,
        mode=MODE_LIVE if is_live(source) else None,
    )
    if zones:
        from crowdpulse.site.documents import read_document
        from crowdpulse.site.zones import Zoning

        settings.zones.extend(read_document(zones, Zoning).zone_messages())
    session = (
        remote_session(settings, server, Security(token, tls, tls_ca, insecure))
        if server
        else embedded_session(settings, store)
    )
    location = Location(source, user, password, "udp" if udp else "tcp") if is_live(source) else source
    watch_source(location, fps, settings, session, Destinations(decisions, report, video, zones))
