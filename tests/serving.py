"""Running the real server on a free port of loopback."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serving(*arguments, setup="pass", log="", **options):
    """`setup` is Python to run first, and `log` all that the server must write after its start."""
    script = f"{setup}\nfrom mien.cli import main; main()"
    command = [sys.executable, "-c", script, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as server:
        try:
            first_line = server.stderr.readline()
            assert "serving on" in first_line, first_line + server.stderr.read()
            server.url = re.search(r"http://[^;]+", first_line)[0]
            yield server
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.stderr.read() == log
