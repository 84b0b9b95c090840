"""The `mien` command."""

import gc
import os
import signal
import sys

INTERRUPTED = 130


def main() -> None:
    """It imports next to nothing before it is ready for Ctrl-C."""
    interrupts = []

    def interrupt(number: int, frame: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    # Pictures are spread over threads, so NumPy's own would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from mien.cli.group import group

        group.main(prog_name="mien", standalone_mode=False)
    except (Exception, KeyboardInterrupt) as error:
        # Click, and compiled modules while they load, turn Ctrl-C into errors of their own.
        if interrupts:
            print("stopped", file=sys.stderr)
        sys.exit(INTERRUPTED if interrupts else _explain(error))
    finally:
        # Searching every imported module for cycles at exit would only delay it.
        gc.freeze()


def _explain(error: BaseException) -> int:
    """Say what went wrong and return the exit status, unless the fault is Mien's own."""
    from click import ClickException

    from mien.cli.messages import say
    from mien.errors import MienError

    if isinstance(error, ClickException):
        error.show()
        return error.exit_code
    if isinstance(error, OSError) and error.filename:
        say(f"mien: {error.filename}: {error.strerror}")
    elif isinstance(error, MienError | OSError):
        say(f"mien: {error}")
    else:
        raise error
    return 2
