"""The group of subcommands. Each imports its work only when it runs."""

import importlib

import click

import mien

# Each is a module here, which holds a command of the same name.
_COMMANDS = ["analyze", "blur", "train", "evaluate", "space", "reproduce", "export", "serve"]


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(importlib.import_module(f"{__package__}.{cmd_name}"), cmd_name)


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(mien.__version__, message="mien %(version)s", help="Print the version.")
def group() -> None:
    """Describe the faces in photos and videos, offline."""
