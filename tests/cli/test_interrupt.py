import signal
import subprocess
import sys

import pytest

from helpers import ASTRONAUT

# A compiled module that is interrupted while it loads raises ImportError.
SCRIPT = """
import signal, sys

def interrupt(event, on):
    if event == "import" and on[0] == {module!r} and not sent:
        sent.append(True)
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise {error} from None

sent = []
sys.addaudithook(interrupt)
from mien.cli import main
main()
"""


@pytest.mark.parametrize(
    ("arguments", "module", "error"),
    [
        (["analyze", ASTRONAUT], "click", "KeyboardInterrupt"),
        (["analyze", ASTRONAUT], "numpy", "ImportError"),
        (["train", ".", "-o", "model.onnx"], "numpy", "KeyboardInterrupt"),
    ],
)
def test_ctrl_c_exits_with_130_at_any_time(tmp_path, arguments, module, error):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT.format(module=module, error=error), *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        # A job in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, done.stderr.strip()) == (130, "stopped")


def test_a_wrong_option_is_still_clicks_message(run):
    assert "No such option" in run("analyze", "--nonsense", status=2).stderr
