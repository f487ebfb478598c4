"""Where a store is: a folder, or a bucket. Each gives a client of the one library."""

import os
import re
from collections.abc import Mapping
from datetime import timedelta
from functools import cache
from pathlib import Path

import platformdirs
from obstore.store import LocalStore, S3Store

from crowdpulse.errors import InputError

BUCKET_URL = re.compile(r"s3://([A-Za-z0-9][A-Za-z0-9._-]{1,254})((?:/+(?!\.\.?(?:/|$))[A-Za-z0-9._=-]+)*)/*")
INSTANCE_ROLE = "CROWDPULSE_S3_INSTANCE_ROLE"
CREDENTIALS = (
    ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"),
    ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",),
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
)
ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
ENDPOINT_URL = re.compile(r"https?://([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?(/[A-Za-z0-9._/-]*)?")

SILENCE_SECONDS = 3.0  # a stream that opens on a hung store must still do so within its client's patience
TRANSFER_SECONDS = 300.0
SLOW_BYTES_PER_SECOND = 100_000
"""A server is silent while it takes an upload, so one gets the time that it would need on so slow a link."""
RETRIES = 2


class Folder:
    remote = False

    def __init__(self, location: str | None) -> None:
        path = location or platformdirs.user_data_dir("crowdpulse", appauthor=False)
        self._path = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path's would raise for ~name)
        if any(map(os.path.isfile, (self._path, *self._path.parents))):
            raise InputError(f"The store cannot be at {self._path}: a file is in the way. Pass a folder.")
        self.name = str(self._path)

    def reader(self) -> LocalStore | None:
        """None until something has been written."""
        return LocalStore(self._path) if self._path.exists() else None

    def writer(self, size_bytes: int) -> LocalStore:
        return LocalStore(self._path, mkdir=True)


class Bucket:
    remote = True

    def __init__(self, url: str) -> None:
        if (match := BUCKET_URL.fullmatch(url)) is None:  # not quoted, as it may hold a password
            raise InputError(
                "The store's URL is not s3://BUCKET/PREFIX, in letters, digits and ._=- alone. "
                "Correct it, or pass a folder. Keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        self._bucket, self._prefix = match[1], "/".join(filter(None, match[2].split("/")))
        self.name = f"s3://{self._bucket}/{self._prefix}".rstrip("/")
        check_credentials(os.environ)
        self._plain_http = endpoint(os.environ).startswith("http://")
        self._client = cache(self._connect)

    def reader(self) -> S3Store:
        return self._client(SILENCE_SECONDS)

    def writer(self, size_bytes: int) -> S3Store:
        upload_seconds = size_bytes // SLOW_BYTES_PER_SECOND
        rounded_up = 2 ** upload_seconds.bit_length() - 1  # so that there are few clients
        return self._client(SILENCE_SECONDS + rounded_up)

    def _connect(self, silence_seconds: float) -> S3Store:
        return S3Store(
            self._bucket,
            prefix=self._prefix or None,
            client_options={
                "allow_http": self._plain_http,
                "connect_timeout": timedelta(seconds=SILENCE_SECONDS),
                "read_timeout": timedelta(seconds=silence_seconds),
                "timeout": timedelta(seconds=TRANSFER_SECONDS),
            },
            # Only what fails quickly is tried again.
            retry_config={"max_retries": RETRIES, "retry_timeout": timedelta(seconds=SILENCE_SECONDS / 2)},
        )


def locate(location: str | None) -> Folder | Bucket:
    return Bucket(location) if location and "://" in location else Folder(location)


def check_credentials(variables: Mapping[str, str]) -> None:
    """Left without any, an S3 client asks a cloud's metadata address, which is only right when it is meant."""
    given = any(all(variables.get(name) for name in names) for names in CREDENTIALS)
    if not given and variables.get(INSTANCE_ROLE, "").lower() not in ("1", "true", "yes"):
        raise InputError(
            "The store is on S3, and there are no credentials. "
            f"Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or {INSTANCE_ROLE}=true."
        )


def endpoint(variables: Mapping[str, str]) -> str:
    """Empty for Amazon's own."""
    name = next((name for name in ENDPOINTS if name in variables), None)
    if name and not ENDPOINT_URL.fullmatch(variables[name]):
        raise InputError(f"{name} is not a server's address. Give https://HOST[:PORT], or unset it.")
    return variables[name] if name else ""
