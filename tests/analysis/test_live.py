"""`analyzer.tracker()`."""

import runpy
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import mien
from filming import analyzed, film, read, scene, tracks
from helpers import ROOT, encoded


def _from_the_left(result):
    return replace(result, faces=sorted(result.faces, key=lambda face: face.box))


def test_live_frames_get_the_tracks_of_their_file_at_once(tmp_path, astronaut):
    walk = [scene(astronaut, (9 + 4 * step, 9), (200, 99)) for step in range(8)]
    path = film(tmp_path / "a.mp4", [*walk, *[scene(astronaut, (200, 99), seed=1)] * 2])
    tracker = mien.Analyzer().tracker()
    live = [tracker.update(frame.image(), frame.time) for frame in read(path)[0]]
    filed = analyzed(path)
    # The two heads are alike in size, so either may come first.
    live, filed = ([_from_the_left(result) for result in results] for results in (live, filed))
    assert tracks(live) == tracks(filed)
    assert list(map(sorted, tracks(live))) == [[1, 2]] * 8 + [[3]] * 2
    assert [(r.frame, r.time) for r in live] == [(r.frame, r.time) for r in filed]
    for result, expected in zip(live, filed, strict=True):
        landmarks = np.array(expected.faces[0].landmarks)
        assert np.array(result.faces[0].landmarks) == pytest.approx(landmarks, abs=3)


def test_a_bad_frame_or_time_is_refused_and_the_tracks_go_on(astronaut):
    tracker, frame = mien.Analyzer(answers=["box"]).tracker(), scene(astronaut, (9, 9))
    tracker.update(frame, time=5)
    with pytest.raises(mien.PictureError, match="not a picture"):
        tracker.update(b"noise", time=9)
    for time, cause in ((4, "went back"), (float("nan"), "number of seconds")):
        with pytest.raises(mien.UsageError, match=cause):
            tracker.update(frame, time)
    result = tracker.update(encoded(frame), time=5)
    assert (result.frame, result.time, result.faces[0].track) == (1, 5, 1)


def test_the_webcam_example_shows_each_frame_marked(astronaut, monkeypatch):
    frame, shown = np.asarray(scene(astronaut, (9, 9)))[..., ::-1], []
    reads = iter([(True, frame), (True, frame), (False, None)])
    camera = SimpleNamespace(isOpened=lambda: True, read=reads.__next__, release=lambda: None)
    opencv = SimpleNamespace(
        VideoCapture=lambda index: camera,
        waitKey=lambda milliseconds: -1,
        COLOR_RGB2BGR=4,
        cvtColor=lambda pixels, code: pixels[..., ::-1],
        imshow=lambda title, pixels: shown.append(pixels),
    )
    monkeypatch.setitem(sys.modules, "cv2", opencv)
    result = runpy.run_path(ROOT / "examples" / "webcam.py")["result"]
    assert (result.frame, result.faces[0].track) == (1, 1)
    assert [0.5 < (pixels == frame).mean() < 1 for pixels in shown] == [True, True]
