"""`mien serve`."""

from typing import Annotated

from typer import Option

from mien.analysis.settings import MIN_FACE, MIN_SCORE
from mien.cli.analyzer_options import MaxSide, MinFace, MinScore, Models, Threads
from mien.cli.messages import say
from mien.cli.options import Cropped
from mien.errors import needs_extra


def serve(
    host: Annotated[
        str, Option(metavar="H", help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port; 0 takes a free one.")
    ] = 8000,
    model: Models = None,
    cropped: Cropped = False,
    min_score: MinScore = MIN_SCORE,
    min_face: MinFace = MIN_FACE,
    max_side: MaxSide = None,
    threads: Threads = None,
) -> None:
    """Serve a page for photos and the webcam, and an HTTP API."""
    with needs_extra("serve", "mien serve"):
        from mien.server.app import create_app
        from mien.server.listening import Listener
    from mien.analysis.analyzer import Analyzer
    from mien.media.picture import take_over_pillow

    take_over_pillow()
    analyzer = Analyzer(
        models=model or (),
        threads=threads,
        cropped=cropped,
        min_score=min_score,
        min_face=min_face,
        max_side=max_side,
    )
    app, listener = create_app(analyzer), Listener(host, port)
    say(f"serving on {listener.url}; Ctrl-C stops")
    if not listener.is_loopback:
        say("there is no login: anyone who can reach this address can use it")
    listener.run(app)
