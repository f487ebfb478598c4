"""The site file. docs/site.md describes every key."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, ValidationInfo, field_validator, model_validator

from crowdpulse.artifacts import check_name
from crowdpulse.client.addresses import Address, parse_target
from crowdpulse.errors import CrowdpulseError
from crowdpulse.site.alerts import ALERT_TYPES, AlertType
from crowdpulse.site.documents import Section, read_document
from crowdpulse.site.templates import Template
from crowdpulse.site.zones import Zoning
from crowdpulse.video.locations import ADDRESS_ADVICE, Location, is_address, is_live

MIN_PASSWORD_LENGTH = 8
HEADER_NAME, HEADER_VALUE = re.compile(r"[A-Za-z0-9_-]+"), re.compile(r"[!-~]([ -~]*[!-~])?")

Value = TypeVar("Value")


def _accepted_by(check: Callable[[Value], object], value: Value) -> Value:
    try:
        check(value)
    except CrowdpulseError as error:
        raise ValueError(f"cannot be used. {error}") from None
    return value


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "") / os.path.expanduser(path)  # noqa: PTH111 (Path's would raise for ~name.mp4)


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = (
            parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
        )
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("is not a web address. Start it with https:// or http://.")
    return url


LocalPath = Annotated[Path, AfterValidator(_beside_file)]
WebAddress = Annotated[str, AfterValidator(_web_address)]


class CameraDefaults(Zoning):
    user: str = ""
    password: SecretStr = SecretStr("")
    transport: Literal["tcp", "udp"] = "tcp"
    learn_seconds: float = Field(default=60, ge=0)
    sensitivity: float = Field(default=1, ge=0.1, le=10)
    methods: tuple[str, ...] = ()
    labels: dict[str, str] = Field(default_factory=dict)
    loop: bool = False


class Camera(CameraDefaults):
    id: Annotated[str, AfterValidator(lambda name: _accepted_by(check_name, name))]
    source: str = Field(min_length=1, repr=False)
    name: str = Field(default="", max_length=200)

    @field_validator("source")
    @classmethod
    def _usable_source(cls, source: str, info: ValidationInfo) -> str:
        if is_live(source):
            return _accepted_by(Location, source)
        path = _beside_file(Path(source), info)
        if is_address(source, path):
            raise ValueError(ADDRESS_ADVICE)
        return str(path)

    @property
    def location(self) -> Location:
        return Location(self.source, self.user, self.password.get_secret_value(), self.transport)


class Webhook(Section):
    url: WebAddress = Field(repr=False)
    secret: SecretStr = SecretStr("")
    types: tuple[AlertType, ...] = ALERT_TYPES
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    content_type: str = Field(default="application/json", pattern=r"^[!-~][ -~]*$")
    body: str | None = None

    @field_validator("headers")
    @classmethod
    def _sendable(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        for name, value in headers.items():
            if not (HEADER_NAME.fullmatch(name) and HEADER_VALUE.fullmatch(value.get_secret_value())):
                raise ValueError("holds a header that cannot be sent. Use one line of ASCII for each.")
        return headers

    @field_validator("body")
    @classmethod
    def _renders(cls, body: str, info: ValidationInfo) -> str:
        return _accepted_by(lambda text: Template(text, info.data.get("content_type", "")).check(), body)


class Mqtt(Section):
    host: str = Field(pattern=r"^[A-Za-z0-9_.:-]+$")
    port: int | None = Field(default=None, ge=1, le=65535)
    user: str = ""
    password: SecretStr = SecretStr("")
    tls: bool = False
    tls_ca: LocalPath | None = None
    topic: str = Field(default="crowdpulse", pattern=r"^[^#+\x00]+$", max_length=200)


class Clips(Section):
    enabled: bool = True
    keep_days: float = Field(default=7, gt=0)
    max_gigabytes: float = Field(default=10, gt=0)


class Login(Section):
    user: str = Field(pattern=r"^[^:]+$")
    password: SecretStr = Field(min_length=MIN_PASSWORD_LENGTH)


class Site(Section):
    name: str = Field(default="crowdpulse", max_length=200)
    listen: Annotated[str, AfterValidator(lambda text: _accepted_by(Address.parse, text))] = "127.0.0.1:8080"
    login: Login | None = None
    tls_cert: LocalPath | None = None
    tls_key: LocalPath | None = None
    public_url: WebAddress | None = None
    data: LocalPath = Field(default=Path("data"), validate_default=True)
    store: str | None = None
    workers: int | None = Field(default=None, ge=1, le=256)
    server: Annotated[str, AfterValidator(lambda text: _accepted_by(parse_target, text))] | None = None
    token: SecretStr = SecretStr("")
    tls: bool = False
    tls_ca: LocalPath | None = None
    insecure: bool = False
    defaults: CameraDefaults = CameraDefaults()
    cameras: tuple[Camera, ...] = Field(min_length=1)
    clips: Clips = Clips()
    webhooks: tuple[Webhook, ...] = ()
    mqtt: Mqtt | None = None
    heartbeat_seconds: float | None = Field(default=None, ge=1)
    health_seconds: float = Field(default=5, ge=0)

    @model_validator(mode="before")
    @classmethod
    def _share_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        defaults, cameras = given.get("defaults"), given.get("cameras")
        if not (isinstance(defaults, dict) and isinstance(cameras, list)):
            return given
        return given | {"cameras": [_with_defaults(camera, defaults) for camera in cameras]}

    @field_validator("store")
    @classmethod
    def _store_beside_file(cls, store: str, info: ValidationInfo) -> str:
        return store if "://" in store else str(_beside_file(Path(store), info))

    @field_validator("cameras")
    @classmethod
    def _distinct_ids(cls, cameras: tuple[Camera, ...]) -> tuple[Camera, ...]:
        seen = set()
        for camera in cameras:
            if camera.id in seen:
                raise ValueError(f"has the id {camera.id} twice. Give each camera its own.")
            seen.add(camera.id)
        return cameras

    @model_validator(mode="after")
    def _safe_to_serve(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("has only one of tls_cert and tls_key. Give both.")
        if self.login is None and not Address.parse(self.listen).is_loopback:
            raise ValueError("listens beyond this machine, which needs a login. Add login: {user, password}.")
        return self


def _with_defaults(camera: Any, defaults: dict[str, Any]) -> Any:
    if not isinstance(camera, dict):
        return camera
    merged = defaults | {key: value for key, value in camera.items() if value is not None}
    if isinstance(defaults.get("labels"), dict) and isinstance(camera.get("labels"), dict):
        merged["labels"] = defaults["labels"] | camera["labels"]
    return merged


def read_site(path: Path) -> Site:
    return read_document(path, Site)
