import pytest

import mien
from helpers import read_csv
from mien.tables.summary import Summary, write_summary

ANSWERS = ["box", "pose", "eyes"]


def summarized(tmp_path, eyes, rolls=None, rate=30):
    """`eyes` has a letter a frame: open, shut, a wink, or doubtful."""
    states = {"o": (0.99, 0.99), "s": (0.02, 0.02), "w": (0.02, 0.99), "d": (0.97, 0.97)}
    summary = Summary("a.mp4", ANSWERS)
    for number, (left, right) in enumerate(map(states.get, eyes)):
        face = mien.Face(
            box=(0, 0, 9, 9),
            pose=mien.Pose(yaw=10, pitch=-5, roll=rolls[number] if rolls else 0),
            eyes=mien.Eyes(open=min(left, right), left_open=left, right_open=right),
            track=1,
        )
        summary.add([face], number / rate, (number + 1) / rate)
    write_summary(summary.rows(), ANSWERS, tmp_path / "tracks.csv")
    (row,) = read_csv(tmp_path / "tracks.csv")
    return row


@pytest.mark.parametrize(
    ("eyes", "blinks"),
    [
        ("oossooosoo", 2),
        ("oosdsdsoo", 1),
        ("oododoo", 0),
        ("oowwoo", 0),
        ("ssoooss", 0),
        ("o" + "s" * 20 + "o", 0),
    ],
)
def test_a_blink_is_a_short_closure_of_both_eyes(tmp_path, eyes, blinks):
    row = summarized(tmp_path, eyes)
    assert int(row["blinks"]) == blinks
    assert float(row["blinks_per_minute"]) == pytest.approx(blinks * 1800 / len(eyes), abs=0.1)


def test_frames_too_far_apart_give_no_count_of_blinks(tmp_path):
    row = summarized(tmp_path, "oosoo", rate=5)
    assert (row["blinks"], row["blinks_per_minute"]) == ("", "")


def test_the_mean_of_angles_goes_round_the_circle(tmp_path):
    row = summarized(tmp_path, "oo", rolls=[170, -174])
    assert [float(row[name]) for name in ("yaw", "pitch", "roll")] == [10, -5, 178]
