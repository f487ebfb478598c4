"""`crowdpulse profiles`."""

from typing import Annotated

import typer

from crowdpulse.cli import options

app = typer.Typer(help="List, reset and roll back what each camera has learned.", no_args_is_help=True)

Camera = Annotated[str, typer.Argument(metavar="ID", help="The camera.")]


@app.command("list")
def list_profiles(store: options.Store = None) -> None:
    """Each camera, its current version, and the versions that are kept."""
    from crowdpulse.artifacts import Store
    from crowdpulse.cli.shelves import print_shelf

    opened = Store(store)
    cameras = opened.profiles.names()
    print_shelf(opened.profiles, "CAMERA", dict.fromkeys(cameras, "none"))
    if not cameras:
        typer.echo(f"There is no profile in {opened.location}. A site keeps its own in DATA/store.", err=True)


@app.command()
def reset(camera: Camera, store: options.Store = None) -> None:
    """Have a camera learned anew when its stream next opens. A rollback undoes this."""
    from crowdpulse.artifacts import Store

    Store(store).profiles.reset(camera)
    _say_current(camera, None)


@app.command()
def rollback(camera: Camera, store: options.Store = None) -> None:
    """Undo a camera's latest save or reset. It takes effect when its stream next opens."""
    from crowdpulse.artifacts import Store

    _say_current(camera, Store(store).profiles.rollback(camera))


def _say_current(camera: str, version: int | None) -> None:
    outcome = f"uses version {version}" if version else "is learned anew"
    print(f"{camera} {outcome} when its stream next opens.")
