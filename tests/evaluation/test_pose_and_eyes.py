import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mien
from helpers import ASTRONAUT, FIRST_FORMAT
from mien.evaluation import layout
from mien.evaluation.evaluate import evaluate
from mien.evaluation.metrics import angle_errors

degrees = st.floats(-360, 360)


@pytest.fixture(scope="module")
def seen():
    return mien.analyze(ASTRONAUT).faces[0]


@pytest.fixture
def label_file(tmp_path):
    def write(header, *rows):
        for index in range(len(rows)):
            shutil.copy(ASTRONAUT, tmp_path / f"{index}.jpg")
        lines = [f"path;{header}", *(f"{index}.jpg;{row}" for index, row in enumerate(rows))]
        (tmp_path / "labels.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "labels.csv"

    return write


def off_by(face, *errors):
    angles = np.add(list(face.pose.values()), errors)
    return ";".join(f"{angle:.1f}" for angle in angles)


@given(degrees, degrees)
def test_an_angles_error_is_the_shorter_way_round(first, second):
    error = angle_errors(np.array(first), np.array(second))
    assert 0 <= error <= 180
    assert np.cos(np.radians(error)) == pytest.approx(np.cos(np.radians(first - second)), abs=1e-9)


def test_three_columns_of_degrees_test_the_pose(run, label_file, seen, tmp_path):
    nearly_a_turn = -np.copysign(358, seen.pose.roll or 1)
    label_file(
        "Yaw;Pitch;Roll",
        off_by(seen, 4, -2, 0).replace(".", ","),
        off_by(seen, 0, 0, nearly_a_turn) + "°",
        off_by(seen, -50, 1, 1),
        "10;;10",
    )
    done = run("evaluate", "labels.csv", "--report", "report.html")
    (audit,) = done.lines
    assert list(audit["labels"]) == ["pose"]
    assert audit["labels"]["pose"]["count"] == 3
    assert {k: f["value"] for k, f in audit["labels"]["pose"]["figures"].items()} == pytest.approx(
        {"error_degrees": 20 / 3, "yaw_error": 18, "pitch_error": 1, "roll_error": 1}, abs=0.1
    )
    assert audit["notes"] == []
    (mistake,) = audit["mistakes"]
    assert mistake["source"].endswith("2.jpg")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"labelled {mistake['labelled']}" in page
    assert "<dt>mean error<dd>" in page
    assert "pose: mean error 6." in done.stderr


def test_the_group_with_the_larger_error_is_the_worse(label_file, seen):
    rows = [f"{off_by(seen, 2 + 18 * (i % 2) + i / 40, 0, 0)};{'ab'[i % 2]}" for i in range(40)]
    audit = evaluate(label_file("yaw;pitch;roll;pose", *rows), by=["pose"])
    assert audit.by["pose"].worst == {"pose": "b"}
    (table,) = layout.group_tables("pose", audit.by["pose"])
    assert [row[2][0][-1] for row in table.rows] == ["°", "°"]


@pytest.mark.parametrize("stray", ["left", "400"])
def test_a_stray_among_angles_is_refused_with_its_row(label_file, stray):
    with pytest.raises(mien.DatasetError, match=f"'pitch' has '{stray}' in row 3"):
        evaluate(label_file("yaw;pitch;roll", "1;2;3", f"4;{stray};6", "7;8;9"))


@pytest.mark.parametrize(
    ("header", "row"), [("yaw", "12"), ("pose", "frontal"), ("yaw;pitch;roll", "left;up;level")]
)
def test_other_columns_about_the_pose_say_what_it_needs(label_file, header, row):
    need = "the pose needs three columns of degrees: yaw, pitch, roll"
    with pytest.raises(mien.DatasetError, match=f"^{need}$"):
        evaluate(label_file(header, row))
    assert evaluate(label_file(f"{header};smiling", f"{row};1")).notes == [f"not evaluated: {need}"]


def test_a_model_file_takes_no_interest_in_angles(label_file):
    with pytest.raises(mien.DatasetError, match=r"no label of labels\.csv"):
        evaluate(label_file("yaw;pitch;roll", "1;2;3", "4;left;6"), FIRST_FORMAT)


def test_each_yes_no_column_is_held_against_its_own_answer(label_file, seen):
    answers = {
        "eyes_open": seen.eyes.open,
        "left_eye_open": seen.eyes.left_open,
        "right_eye_open": seen.eyes.right_open,
        "occluded": seen.quality.occluded,
        "wearing_mask": seen.quality.wearing_mask,
    }
    labels = evaluate(label_file(";".join(answers), ";".join(["no"] * len(answers)))).labels
    # With every label "no", the calibration error is the probability itself.
    given = {name: labels[name].figures["calibration_error"].value for name in answers}
    assert given == pytest.approx(answers, abs=2e-4)


def test_folders_of_open_and_shut_eyes(tmp_path, astronaut):
    for turn, name in enumerate(("eyes_open", "eyes_shut")):
        (tmp_path / name).mkdir()
        astronaut.rotate(turn).save(tmp_path / name / "face.jpg")
    (scores,) = evaluate(tmp_path).labels.values()
    assert {name: sum(row.values()) for name, row in scores.confusion.items()} == {
        "no": 1,
        "yes": 1,
    }
