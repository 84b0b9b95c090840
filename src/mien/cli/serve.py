"""`mien serve`."""

from pathlib import Path

import click

from mien.cli.analyzer_options import (
    answers_option,
    max_pixels_option,
    max_side_option,
    min_face_option,
    min_score_option,
    models_option,
    threads_option,
)
from mien.cli.messages import say
from mien.cli.options import cropped_option
from mien.errors import needs_extra

# Just enough for the photos of a 200-megapixel phone, which are up to 16,384 by 12,288.
_MAX_PIXELS = 202_000_000


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="H",
    help="The address to listen on. 0.0.0.0 lets other machines in.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="The port; 0 takes a free one.",
)
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="Also take requests for this host name, as a reverse proxy may send them. Repeatable.",
)
@answers_option
@models_option
@cropped_option
@min_score_option
@min_face_option
@max_side_option
@max_pixels_option(_MAX_PIXELS)
@threads_option
def serve(
    host: str,
    port: int,
    allow_host: tuple[str, ...],
    answers: str,
    model: tuple[Path, ...],
    cropped: bool,
    min_score: float,
    min_face: float,
    max_side: int | None,
    max_pixels: int,
    threads: int | None,
) -> None:
    """Serve a page for photos and the webcam, and an HTTP API."""
    with needs_extra("serve", "mien serve"):
        from mien.server.app import create_app
        from mien.server.listening import Listener
    from mien.analysis.analyzer import Analyzer
    from mien.media.picture import take_over_pillow

    take_over_pillow()
    analyzer = Analyzer(
        answers=answers,
        models=model,
        threads=threads,
        cropped=cropped,
        min_score=min_score,
        min_face=min_face,
        max_side=max_side,
        max_pixels=max_pixels,
    )
    app, listener = create_app(analyzer), Listener(host, port)
    say(f"serving on {listener.url}; Ctrl-C stops")
    if not listener.is_loopback:
        say("there is no login: anyone who can reach this address can use it")
    listener.run(app, allow_host)
