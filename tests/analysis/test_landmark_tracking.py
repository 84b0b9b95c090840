"""Following faces between searches gives what a search of every frame gives."""

import numpy as np
import pytest

import mien
from filming import analyzed, film, read, scene, tracks
from helpers import overlap
from mien.analysis.detector import Detector
from mien.models.model import Model


@pytest.fixture
def searches(monkeypatch):
    """It grows by one with each search."""
    seen, detect = [], Detector.detect

    def counted(self, picture, settings):
        seen.append(picture.size)
        return detect(self, picture, settings)

    monkeypatch.setattr(Detector, "detect", counted)
    return seen


def walk(astronaut, count):
    return [scene(astronaut, (9 + 2 * step, 60 + 20 * np.sin(step / 5))) for step in range(count)]


def test_a_walking_face_needs_few_searches_and_does_not_drift(tmp_path, astronaut, searches):
    path = film(tmp_path / "a.mp4", walk(astronaut, 50))
    results = analyzed(path, threads=1)
    assert len(searches) <= 6
    assert tracks(results) == [[1]] * 50
    for result, frame in zip(results, read(path)[0], strict=True):
        (followed,), (searched,) = result.faces, mien.analyze(frame.image()).faces
        assert abs(np.subtract(followed.landmarks, searched.landmarks)).mean() < 1
        assert overlap(followed.box, searched.box) > 0.85


@pytest.mark.parametrize(("first", "last"), [(1, 14), (5, 20), (11, 26)])
def test_a_face_is_reported_from_its_first_frame_to_its_last(tmp_path, astronaut, first, last):
    images = [scene(astronaut, (9, 9), *[(200, 99)] * (first <= n <= last)) for n in range(28)]
    results = analyzed(film(tmp_path / "a.mp4", images), answers=["landmarks"])
    assert [n for n, result in enumerate(results) if len(result.faces) == 2] == [
        *range(first, last + 1)
    ]


def test_a_face_that_is_gone_between_two_searches_is_not_made_up(tmp_path, astronaut):
    images = [scene(astronaut, *[(9, 9)] * (n not in (4, 5))) for n in range(13)]
    results = analyzed(film(tmp_path / "a.mp4", images))
    assert [n for n, result in enumerate(results) if not result.faces] == [4, 5]


def test_threads_change_no_result(tmp_path, astronaut):
    path = film(tmp_path / "a.mp4", walk(astronaut, 40))
    assert analyzed(path, threads=1) == analyzed(path, threads=3)


def test_a_camera_is_searched_seldom_and_at_once_after_a_loss(astronaut, searches):
    tracker = mien.Analyzer(answers=["landmarks"]).tracker()
    frames = [*walk(astronaut, 20), scene(astronaut, (210, 110))]
    results = [tracker.update(frame, number / 30) for number, frame in enumerate(frames)]
    assert len(searches) == 3
    assert [len(result.faces) for result in results] == [1] * 21
    assert results[-1].faces[0].box[0] > 210


def test_a_still_face_keeps_its_portrait_for_a_few_frames(astronaut, monkeypatch):
    ran, run = [], Model.run
    monkeypatch.setattr(Model, "run", lambda self, x: ran.append(self.path.stem) or run(self, x))
    tracker = mien.Analyzer().tracker()
    for number in range(10):
        tracker.update(astronaut, number / 30)
    assert ran.count("portrait") == 2


def test_a_smile_is_not_late(real_files):
    path = real_files / "py-feat" / "single_face.mp4"
    followed = [result.faces[0].attributes.smiling for result in analyzed(path)]
    alone = [mien.analyze(frame.image()).faces[0].attributes.smiling for frame in read(path)[0]]
    assert np.ptp(alone) > 0.8
    assert followed == pytest.approx(alone, abs=0.2)
