"""The answers for a few pictures, which change only when the weights or the pipeline are meant to.

After such a change, `python tests/golden/test_golden.py` rewrites them. Review the difference.
"""

import io
import json
from pathlib import Path

import pytest
from PIL import Image

import mien
from mien.results.rows import rows

GOLDEN = Path(__file__).with_name("answers.jsonl")
ASTRONAUT = Path(__file__).parents[2] / "examples" / "astronaut.jpg"


def group(photo):
    canvas = Image.new("RGB", (2400, 1200), "gray")
    canvas.paste(photo.resize((1100, 1100)), (0, 50))
    canvas.paste(photo.transpose(Image.FLIP_LEFT_RIGHT), (1200, 100))
    canvas.paste(photo.resize((300, 300)), (1900, 700))
    canvas.save(file := io.BytesIO(), "JPEG", quality=90)
    return mien.analyze(file)


CASES = {
    "portrait": lambda photo: mien.analyze(ASTRONAUT.read_bytes()),
    "tilted": lambda photo: mien.analyze(photo.rotate(25, Image.BICUBIC, center=(225, 120))),
    "grey crop": lambda photo: mien.analyze(
        photo.crop((178, 70, 272, 174)).convert("L").reduce(2), cropped=True
    ),
    "group": group,
    "no face": lambda photo: mien.analyze(photo.crop((0, 200, 512, 512))),
}


def tolerance(column):
    """Processors round differently, and the networks amplify it."""
    return 1 if column.startswith(("age", "landmark", "x1", "y1", "x2", "y2", "size")) else 0.03


@pytest.mark.parametrize("case", CASES)
def test_the_answers_are_the_recorded_ones(case, astronaut):
    recorded = dict(map(json.loads, GOLDEN.read_text().splitlines()))[case]
    expected = [
        {name: pytest.approx(cell, abs=tolerance(name)) for name, cell in row.items()}
        for row in rows([mien.Result.from_dict(recorded)])
    ]
    assert list(rows([CASES[case](astronaut)])) == expected


if __name__ == "__main__":
    photo = Image.open(ASTRONAUT).convert("RGB")
    lines = [json.dumps([case, analyze(photo).to_dict()]) for case, analyze in CASES.items()]
    GOLDEN.write_text("\n".join(lines) + "\n")
