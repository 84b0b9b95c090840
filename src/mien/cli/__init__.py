"""The `mien` command. Each subcommand imports its work only when it runs."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import mien
from mien.cli.messages import say
from mien.errors import MienError

# Each is a module here, which holds a function or a `typer.Typer` of the same name.
_COMMANDS = ("analyze", "train", "evaluate", "space", "reproduce", "export", "serve")


def _application(names: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in names:
        command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command()(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"mien {mien.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Describe the faces in photos and videos, offline."""


def main() -> None:
    # Pictures are spread over threads, so NumPy's own would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        named = [name for name in sys.argv[1:2] if name in _COMMANDS]
        _application(named or _COMMANDS)(prog_name="mien")
    except MienError as error:
        say(f"mien: {error}")
        sys.exit(2)
    except OSError as error:
        say(f"mien: {error.filename}: {error.strerror}" if error.filename else f"mien: {error}")
        sys.exit(2)
