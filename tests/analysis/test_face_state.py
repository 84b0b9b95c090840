"""Pose, eyes, quality and blendshapes, on real faces."""

import numpy as np
import pytest
from PIL import ImageFilter, ImageOps

import mien
from helpers import ASTRONAUT
from mien.models.model import Model


def test_the_astronaut_faces_the_camera_with_open_eyes_and_nothing_in_the_way(face):
    assert max(map(abs, face.pose.values())) < 15
    assert min(face.eyes.values()) > 0.9
    assert max(face.quality.occluded, face.quality.wearing_mask) < 0.15
    assert face.quality.landmark_score > 0.95
    assert face.quality.sharpness > 0.6


def test_blendshapes_come_only_when_asked_for(face):
    assert face.blendshapes is None
    assert "blendshapes" not in face.to_dict()
    (asked,) = mien.analyze(ASTRONAUT, answers=["blendshapes"]).faces
    assert tuple(asked.blendshapes) == mien.BLENDSHAPES
    assert asked.blendshapes.mouth_smile_left > 0.6 > 0.3 > asked.blendshapes.eye_blink_left


def test_a_mirror_reverses_yaw_and_roll(astronaut, face):
    (mirrored,) = mien.analyze(ImageOps.mirror(astronaut)).faces
    expected = np.multiply(list(face.pose.values()), (-1, 1, -1))
    assert list(mirrored.pose.values()) == pytest.approx(expected, abs=3)


def test_yaw_is_positive_where_the_nose_points_to_the_pictures_left(sample):
    paths = sorted((sample / "celeba" / "img_align_celeba").iterdir())[:80]
    faces = [r.faces[0] for r in mien.Analyzer(cropped=True).analyze_many(paths)]
    leftward = [
        np.mean([f.landmarks[1][0], f.landmarks[15][0]]) - f.landmarks[30][0] for f in faces
    ]
    assert np.corrcoef(leftward, [face.pose.yaw for face in faces])[0, 1] > 0.95


def test_defocus_lowers_sharpness_and_darkness_does_not(astronaut, face):
    soft, dark = (
        mien.analyze(image).faces[0].quality
        for image in (
            astronaut.filter(ImageFilter.GaussianBlur(2)),
            astronaut.point(lambda v: v // 3),
        )
    )
    assert soft.sharpness < 0.5 < dark.sharpness
    assert dark.brightness == pytest.approx(face.quality.brightness / 3, abs=0.02)


def test_a_picture_with_no_face_has_no_sound_landmarks(astronaut):
    (nothing,) = mien.analyze(astronaut.crop((350, 380, 512, 512)), cropped=True).faces
    assert nothing.quality.landmark_score < 0.5


def test_the_new_answers_are_columns_and_conditions(run):
    where = "abs(yaw) < 30 and eyes_open > 0.5 and left_eye_open > 0.5 and jaw_open < 0.9"
    answers = "pose,eyes,blendshapes"
    assert len(run("analyze", ASTRONAUT, "--answers", answers, "--where", where).lines) == 1


@pytest.mark.parametrize(
    ("number", "is_open"),
    [(177845, False), (174333, False), (174231, False), (172054, True), (177236, True)],
)
def test_shut_eyes_are_told_from_narrow_ones(sample, number, is_open):
    face = mien.analyze(sample / "celeba" / "img_align_celeba" / f"{number}.jpg").faces[0]
    assert face.eyes.open == pytest.approx(float(is_open), abs=0.2)


def test_eyes_that_are_surely_open_get_no_closer_look(monkeypatch):
    ran, run = set(), Model.run
    monkeypatch.setattr(Model, "run", lambda self, x: ran.add(self.path.stem) or run(self, x))
    mien.analyze(ASTRONAUT, answers=["eyes"])
    assert ran == {"detector", "face"}
