"""The `mien` command. Each subcommand imports its work only when it runs."""

import gc
import importlib
import os
import sys

import click

import mien
from mien.cli.messages import say
from mien.errors import MienError

# Each is a module here, which holds a command of the same name.
_COMMANDS = ["analyze", "train", "evaluate", "space", "reproduce", "export", "serve"]


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(mien.__version__, message="mien %(version)s", help="Print the version.")
def _mien() -> None:
    """Describe the faces in photos and videos, offline."""


def main() -> None:
    # Pictures are spread over threads, so NumPy's own would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _mien(prog_name="mien")
    except MienError as error:
        say(f"mien: {error}")
        sys.exit(2)
    except OSError as error:
        say(f"mien: {error.filename}: {error.strerror}" if error.filename else f"mien: {error}")
        sys.exit(2)
    finally:
        # Searching every imported module for cycles at exit would only delay it.
        gc.freeze()
