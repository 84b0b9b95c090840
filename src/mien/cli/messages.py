"""What commands tell the user, on standard error."""

import sys
from collections.abc import Callable, Generator, Iterable, Sequence

from mien.text import printable

_MOST_LISTED = 20


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def say_first(lines: Sequence[object], hint: str = "") -> None:
    """The start of what may be a long list, and how much more there is."""
    for line in lines[:_MOST_LISTED]:
        say(str(line))
    if len(lines) > _MOST_LISTED:
        say(f"and {len(lines) - _MOST_LISTED:,} more{hint}")


def show_log() -> None:
    """Let long work say how far it is."""
    import logging

    logging.getLogger("mien").setLevel(logging.INFO)
    logging.getLogger("mien").addHandler(logging.StreamHandler())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def with_progress[Item](
    items: Iterable[Item], total: int, done: int = 0, position: Callable[[], float] | None = None
) -> Generator[Item]:
    """Show a bar on a terminal while the items are taken. Each is one step, or `position` says."""
    if (total < 2 and not position) or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    with Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        # Results that go to a pipe or a file must not be drawn above the bar.
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        task = progress.add_task("", total=total, completed=done)
        for item in items:
            yield item
            done += 1
            progress.update(task, completed=position() if position else done)
