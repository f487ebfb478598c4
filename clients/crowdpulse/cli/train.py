"""`crowdpulse train` and `crowdpulse reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdpulse.cli import options
from crowdpulse.cli.models import check_model_output, gated_promotion, write_model
from crowdpulse.cli.options import flag, option
from crowdpulse.errors import InputError

if TYPE_CHECKING:
    from crowdpulse.training.held_out import HeldOutSet

Seed = Annotated[int, option("seed", "The same seed gives the same result.", "N", min=0)]
Quick = Annotated[bool, flag("quick", "A short run, to check that everything works.")]
Settings = Annotated[
    list[str] | None, option("set", "A setting of the method's own; see its page.", "NAME=VALUE")
]


def train(
    method: Annotated[
        str, typer.Argument(metavar="METHOD", help="grid, paths or must.", callback=options.lowered)
    ],
    data: Annotated[Path | None, option("data", "Your own footage. Default: the simulator.", "PATH")] = None,
    seed: Seed = 0,
    promote: Annotated[
        bool, flag("promote", "Make it current, if it is no worse on the held-out set.")
    ] = False,
    held_out: Annotated[
        str | None, option("held-out", "The set for --promote. Default: simulated.", "LABELS.csv|simulated")
    ] = None,
    store: options.Store = None,
    preset: options.Preset = options.PresetName.DEFAULT,
    device: options.Device = options.DeviceName.AUTO,
    quick: Quick = False,
    settings: Settings = None,
    output: Annotated[
        Path | None, option("output", "Write the model to a file, not to the store.", "FILE")
    ] = None,
) -> None:
    """Train a model, publish it as a candidate, and print its version."""
    from crowdpulse.artifacts import Store, encode
    from crowdpulse.cli import terminal
    from crowdpulse.scoring.models import model_name
    from crowdpulse.training import jobs

    jobs.check_trainable(method)
    options.use_device(device)
    name, opened = model_name(method, preset), Store(store)
    if output:
        _check_output(output, promote)
    else:
        opened.models.versions(name)  # a store that cannot be reached should not cost a training
    gate = _gate(promote, held_out, data)
    with terminal.steps() as progress:
        artifact = jobs.train(method, jobs.Job(preset, seed, data, quick, _by_name(settings), progress))
    if output:
        write_model(output, encode(artifact))
        return
    number = opened.models.publish(name, artifact)
    terminal.note(f"Published {name}@{number} in {opened.location}")
    try:
        if gate:
            gated_promotion(opened, name, number, gate)
            terminal.note(f"{name}@{number} is current.")
    finally:
        print(number, flush=True)


def _check_output(output: Path, promote: bool) -> None:
    if promote:
        raise InputError("--output publishes nothing for --promote to promote. Leave out one of the two.")
    check_model_output(output)


def _gate(promote: bool, held_out: str | None, data: Path | None) -> "HeldOutSet | None":
    if not promote:
        if held_out:
            raise InputError("--held-out names the set for --promote. Add that, or leave this out.")
        return None
    from crowdpulse.training.held_out import SIMULATED, HeldOutSet
    from crowdpulse.training.manifest import data_hashes

    gate = HeldOutSet(held_out or SIMULATED)
    if gate.name != SIMULATED:
        gate.check_unseen(data_hashes(data))
    return gate


def reproduce(
    method: Annotated[
        str, typer.Argument(metavar="METHOD", help="grid, hosf, paths or must.", callback=options.lowered)
    ],
    footage: Annotated[
        Path | None, option("footage", "The folder of real data sets, if you have them.", "DIR")
    ] = None,
    seed: Seed = 0,
    quick: Quick = False,
    settings: Settings = None,
) -> None:
    """Rerun a paper's experiments, as far as the data allows."""
    from crowdpulse.cli import terminal
    from crowdpulse.training import jobs

    with terminal.steps() as progress:
        tables = jobs.reproduce(method, jobs.Job("paper", seed, footage, quick, _by_name(settings), progress))
    print(tables)


def _by_name(settings: list[str] | None) -> dict[str, str]:
    for text in settings or ():
        if "=" not in text:
            raise InputError(f"--set {text} has no value. Give NAME=VALUE.")
    return dict(text.split("=", 1) for text in settings or ())
