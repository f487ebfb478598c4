"""The `crowdpulse` program."""

import os
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from crowdpulse.cli import models, profiles
from crowdpulse.cli.bench import bench
from crowdpulse.cli.demo import demo
from crowdpulse.cli.evaluate import evaluate
from crowdpulse.cli.learn import learn
from crowdpulse.cli.serve import serve
from crowdpulse.cli.site import site
from crowdpulse.cli.train import reproduce, train
from crowdpulse.cli.watch import watch
from crowdpulse.errors import CrowdpulseError

app = typer.Typer(
    help="Learns what is normal for each fixed camera, and says when and where a crowd departs from it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
for command in (watch, learn, demo, serve, site, evaluate, bench, train, reproduce):
    app.command()(command)
app.add_typer(models.app, name="models")
app.add_typer(profiles.app, name="profiles")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"crowdpulse {version('crowdpulse')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", metavar="", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a name that the locale cannot spell must not end a run
        sys.stdout.reconfigure(errors="backslashreplace")
    # BLAS starts its pool on import, before anything could limit it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # or each image that it cannot read gets a line
    try:
        app()
    except CrowdpulseError as error:
        sys.exit(f"crowdpulse: {error}")
