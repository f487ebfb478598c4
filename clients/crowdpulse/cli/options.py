"""Options that several commands share. Each is also a CROWDPULSE_* variable."""

import os
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from crowdpulse.v1.gateway_pb2 import StreamSettings


class PresetName(StrEnum):
    DEFAULT = auto()
    PAPER = auto()


class DeviceName(StrEnum):
    AUTO = auto()
    CPU = auto()
    CUDA = auto()


def option(name: str, help_text: str, metavar: str | None = None, **more: Any) -> Any:
    variable = "CROWDPULSE_" + name.upper().replace("-", "_")
    return typer.Option(
        f"--{name}", envvar=variable, help=help_text, metavar=metavar, show_envvar=False, **more
    )


def flag(name: str, help_text: str) -> Any:
    """Without the empty metavar, the help would show it as taking a <bool>."""
    return option(name, help_text, "")


def lowered(text: str) -> str:
    return text.lower()


Store = Annotated[
    str | None,
    option(
        "store",
        "Profiles and models: a folder, or s3://BUCKET/PREFIX. Default: your data directory.",
        "DIR|URL",
    ),
]
Methods = Annotated[
    list[str] | None, option("methods", "Methods to run, such as hosf,place. Default: all.", "A,B")
]
Preset = Annotated[
    PresetName, option("preset", "'paper' runs each method as published, slowly.", case_sensitive=False)
]
Model = Annotated[
    list[str] | None, option("model", "Use this model in place of the current one.", "NAME@VERSION")
]
Sensitivity = Annotated[float, option("sensitivity", "An alarm starts at a score of 1/X.", "X")]
Fps = Annotated[
    float | None, option("fps", "Frames per second, for a folder or a file with wrong timestamps.", "N")
]
Device = Annotated[
    DeviceName, option("device", "Where must runs. 'cuda' refuses to start without it.", case_sensitive=False)
]


def use_device(device: DeviceName) -> None:
    """The variable is how the choice reaches the scorer, in this process and in its children."""
    os.environ["CROWDPULSE_DEVICE"] = device.value


def method_names(given: list[str] | None) -> list[str]:
    """From each --methods, with commas or spaces between. Empty stands for all."""
    names = " ".join(given or ()).lower().replace(",", " ").split()
    return [] if names == ["all"] else names


def stream_settings(
    methods: list[str] | None = None, preset: PresetName = PresetName.DEFAULT, **fields: Any
) -> "StreamSettings":
    from crowdpulse.v1.gateway_pb2 import Preset, StreamSettings

    return StreamSettings(
        methods=method_names(methods), preset=Preset.Value(f"PRESET_{preset.name}"), **fields
    )
