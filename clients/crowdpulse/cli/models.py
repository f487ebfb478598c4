"""`crowdpulse models`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdpulse.cli import options
from crowdpulse.cli.options import option
from crowdpulse.errors import InputError

if TYPE_CHECKING:
    from crowdpulse.artifacts import Store
    from crowdpulse.scoring.models import Model
    from crowdpulse.training.held_out import HeldOutSet

MAX_MODEL_BYTES = 256_000_000  # 15 times the largest that is trained here

app = typer.Typer(
    help="List, promote, roll back and move the models that all cameras share.", no_args_is_help=True
)

Name = Annotated[
    str,
    typer.Argument(metavar="NAME", help="Such as grid, paths, must or grid-paper.", callback=options.lowered),
]
Reference = Annotated[
    str,
    typer.Argument(
        metavar="NAME[@VERSION]",
        help="A number, or 'packaged'. Default: the current one.",
        callback=options.lowered,
    ),
]
File = Annotated[Path, typer.Argument(metavar="FILE")]


@app.command("list")
def list_models(store: options.Store = None) -> None:
    """Each model, its current version, and every version in the store."""
    from crowdpulse.artifacts import Store
    from crowdpulse.cli.shelves import print_shelf
    from crowdpulse.scoring.models import MODELS, PACKAGED, is_packaged

    defaults = {name: PACKAGED if is_packaged(*parts) else "none" for name, parts in MODELS.items()}
    print_shelf(Store(store).models, "MODEL", defaults)


@app.command()
def show(reference: Reference, store: options.Store = None) -> None:
    """Print a model's manifest as JSON."""
    model = _find(reference, store)
    print(json.dumps({"version": model.version, "manifest": model.artifact.metadata}, indent=2))


@app.command()
def promote(
    name: Name,
    version: Annotated[
        str,
        typer.Argument(
            metavar="VERSION",
            help="A number, or 'packaged'. NAME@VERSION does too.",
            callback=options.lowered,
            show_default=False,
        ),
    ] = "",
    store: options.Store = None,
    held_out: Annotated[
        str | None, option("held-out", "Only if no worse on this set.", "LABELS.csv|simulated")
    ] = None,
) -> None:
    """Make a version current, if it is whole and fits its scorer. Live streams follow within seconds."""
    from crowdpulse.artifacts import Store
    from crowdpulse.scoring.models import Models, method_and_preset, version_number

    if not version:
        name, _, version = name.partition("@")
    if not version:
        raise InputError(f"Say which version of {name} to promote. crowdpulse models list shows them.")
    opened, (method, preset), number = Store(store), method_and_preset(name), version_number(version)
    Models(opened).numbered(method, preset, number)
    if number is None and held_out:
        raise InputError(
            "--held-out compares a version in the store. Leave it out to return to the packaged one."
        )
    if number is None:
        if opened.models.versions(name):
            opened.models.reset(name)
    elif held_out:
        from crowdpulse.training.held_out import HeldOutSet

        gated_promotion(opened, name, number, HeldOutSet(held_out))
    else:
        opened.models.promote(name, number)
    print(f"{name}@{version} is current.")


@app.command()
def rollback(name: Name, store: options.Store = None) -> None:
    """Undo the latest promotion. Before the first one is the packaged default."""
    from crowdpulse.artifacts import Store
    from crowdpulse.scoring.models import PACKAGED, Models, method_and_preset

    opened, (method, preset) = Store(store), method_and_preset(name)
    number = opened.models.rollback(name)
    print(f"{name}@{number or PACKAGED} is current.")
    try:
        Models(opened).numbered(method, preset, number)
    except InputError as error:  # it may be a step on the way to a good one
        typer.echo(f"crowdpulse: it will not be served. {error}", err=True)


@app.command()
def export(reference: Reference, file: File, store: options.Store = None) -> None:
    """Write a model, with its manifest, to one file."""
    from crowdpulse.artifacts import encode

    check_model_output(file)
    write_model(file, encode(_find(reference, store).artifact))


@app.command("import")
def import_model(name: Name, file: File, store: options.Store = None) -> None:
    """Publish a model's file as a candidate, if it is whole and fits its scorer, and print its version."""
    from crowdpulse.artifacts import Store, decode
    from crowdpulse.scoring.models import Model, check_model, method_and_preset

    shelf, (method, preset) = Store(store).models, method_and_preset(name)
    artifact = decode(_read_model(file), str(file))
    check_model(method, preset, Model(str(file), artifact))
    print(shelf.publish(name, artifact))


def gated_promotion(store: "Store", name: str, number: int, held_out: "HeldOutSet") -> None:
    from crowdpulse.cli import terminal
    from crowdpulse.stage.threads import use_one_thread
    from crowdpulse.training.promotion import promote_if_no_worse

    use_one_thread()
    with terminal.steps() as progress:
        promote_if_no_worse(store, name, number, held_out, progress, terminal.note)


def check_model_output(file: Path) -> None:
    """A slip such as `--output labels.csv` must not cost that file, nor a bad path a training."""
    from crowdpulse.artifacts.format import MAGIC
    from crowdpulse.cli.destinations import check_writable
    from crowdpulse.video.writer import writing_to

    check_writable(file)
    if not file.is_file():
        return
    with writing_to(file), file.open("rb") as opened:
        start = opened.read(len(MAGIC))
    if not MAGIC.startswith(start):
        raise InputError(f"{file} is not a model, and would be overwritten. Choose another path.")


def write_model(file: Path, data: bytes) -> None:
    from crowdpulse.video.writer import writing_to

    with writing_to(file):
        file.write_bytes(data)


def _read_model(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            data = opened.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > MAX_MODEL_BYTES:
        raise InputError(
            f"{file} is over {MAX_MODEL_BYTES // 10**6} MB, too large for a model. Check the path."
        )
    return data


def _find(reference: str, store: str | None) -> "Model":
    from crowdpulse.artifacts import Store
    from crowdpulse.scoring.models import Models, method_and_preset, version_number

    name, at, version = reference.partition("@")
    opened, (method, preset) = Store(store), method_and_preset(name)
    return Models(opened).numbered(
        method, preset, version_number(version) if at else opened.models.current(name)
    )
