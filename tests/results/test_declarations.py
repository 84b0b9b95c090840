"""An answer is declared in one place, and every output follows."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

import mien
from filming import film, scene
from helpers import ASTRONAUT, read_csv, with_answers
from mien.analysis.smoothing import steadied
from mien.results.answers import Labels, Numbers, Smoothing
from mien.results.rows import rows

MADE_UP = """
    grin: Any = _declare(
        Numbers(
            about="The mouth's width and height",
            keys=("across", "down"),
            renamed={"down": "grin_height"},
            network="face",
            compute=lambda faces: abs(faces.landmarks[:, 54] - faces.landmarks[:, 48]),
            template="{across:.1f}wide",
            by_default=False,
            in_summary=True,
            smoothing=Smoothing(jitter=100),
        )
    )
"""
SHOW = """
import sys, mien
from mien.server.app import create_app
from mien.tables.terminal import print_table

analyzer = mien.Analyzer(answers=["grin"])
result = analyzer.analyze(sys.argv[1])
print_table([result], analyzer.answers)
print(result.faces[0].captions(), repr(result), result._repr_html_(), sep="\\n")
print(create_app(analyzer).openapi()["components"]["schemas"]["Grin"]["required"])
print(mien.analyze(sys.argv[1]).faces[0].grin)
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    return with_answers(MADE_UP, tmp_path_factory.mktemp("extended"))


def test_a_made_up_answer_reaches_the_files(run, extended, tmp_path, astronaut):
    film(tmp_path / "a.mp4", [scene(astronaut, (9 + step, 9)) for step in range(8)])
    call = ["analyze", ASTRONAUT, "a.mp4", "--answers", "grin,landmarks"]
    picture, *frames = run(*call, "--where", "across > grin_height", **extended).lines
    (face,) = picture["faces"]
    assert list(face) == ["box", "score", "landmarks", "grin"]
    width = face["landmarks"][54][0] - face["landmarks"][48][0]
    assert face["grin"]["across"] == pytest.approx(width, abs=0.11)
    widths = [frame["faces"][0]["grin"]["across"] for frame in frames]
    # Sampled so far apart that no frame has a neighbour, each is its own raw answer.
    (alone,) = run("analyze", "a.mp4", "--answers", "grin", "--fps", 1, **extended).lines
    assert widths[0] != alone["faces"][0]["grin"]["across"] == pytest.approx(widths[0], abs=1)

    run(*call, "-o", "faces.csv", "--summary", "tracks.csv", **extended)
    assert float(read_csv(tmp_path / "faces.csv")[0]["grin_height"]) == face["grin"]["down"]
    (track,) = read_csv(tmp_path / "tracks.csv")
    assert float(track["across"]) == pytest.approx(np.mean(widths), abs=1e-3)

    run(*call, "-o", "faces.html", **extended)
    page = (tmp_path / "faces.html").read_text()
    declared, table = (
        json.loads(re.search(f"class={kind}>(.*)</script>", page)[1])
        for kind in ("declared", "rows")
    )
    assert declared["answers"][-1]["columns"] == ["across", "grin_height"]
    assert table[0][-2:] == list(face["grin"].values())


def test_a_made_up_answer_reaches_the_captions_and_the_schema(extended):
    shown = subprocess.check_output(
        [sys.executable, "-c", SHOW, ASTRONAUT], env=extended, text=True
    )
    # The terminal, three choices of caption, the repr and the notebook.
    assert len(re.findall(r"\d\.\dwide", shown)) == 6
    assert shown.splitlines()[-2:] == ["['across', 'down']", "None"]


def test_rows_read_by_name(face):
    custom = {"m": mien.Probabilities(b=0.1, a=0.9)}
    result = mien.Result(
        "a", 1, 1, faces=(mien.Face.from_dict(face.to_dict() | {"custom": custom}),)
    )
    shuffled = mien.Result.from_dict(json.loads(json.dumps(result.to_dict(), sort_keys=True)))
    (row,) = rows([shuffled])
    assert [row] == list(rows([result]))
    assert (row["happiness"], row["age_low"]) == (face.expression.happiness, face.age.low)
    assert row["m.a"] == 0.9


def test_an_angle_is_smoothed_across_its_seam_and_a_probability_stays_one():
    seconds = np.arange(7) / 25
    roll = Numbers(about="", keys=["roll"], smoothing=Smoothing(jitter=5, period=360))
    seen = np.array([[179.0], [-179.0]] * 4)[:7]
    assert 179.5 < abs(steadied(roll, seen, seconds, 3, size=100)[0]) <= 180
    eyes = Labels(about="", keys=["open"], smoothing=Smoothing(jitter=1))
    seen = np.array([[0.0], *[[1.0]] * 5, [0.0]])
    assert steadied(eyes, seen, seconds, 3, size=100)[0] == 1
