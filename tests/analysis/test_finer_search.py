import numpy as np
import pytest
from PIL import Image

import mien
from helpers import overlap
from mien.analysis import detector

GREEN = (90, 110, 100)


@pytest.fixture
def searched_sides(monkeypatch):
    sides, resized = [], detector.resized

    def noting(picture, side):
        sides.append(side)
        return resized(picture, side)

    monkeypatch.setattr(detector, "resized", noting)
    return sides


@pytest.mark.parametrize(("size", "side"), [((1920, 1080), 128), ((4000, 3000), 256)])
def test_a_lone_tiny_face_is_found_by_a_finer_search(astronaut, face, searched_sides, size, side):
    photo = Image.new("RGB", size, GREEN)
    photo.paste(astronaut.resize((side, side)), (700, 700))
    (found,) = mien.analyze(photo).faces
    assert overlap(found.box, [700 + edge * side / 512 for edge in face.box]) > 0.7
    assert searched_sides[:2] == [640, 1280]


def test_clutter_costs_no_finer_search(astronaut, searched_sides):
    photo, clutter = Image.new("RGB", (1920, 1080)), astronaut.crop((0, 200, 512, 512))
    for left in range(0, 1920, 160):
        for top in range(0, 1080, 98):
            photo.paste(clutter.resize((160, 98)), (left, top))
    photo.paste(astronaut, (700, 300))
    assert len(mien.analyze(photo).faces) == 1
    assert searched_sides == [640]


def test_tiny_faces_in_opposite_corners_are_both_found(astronaut, face):
    photo, corners = Image.new("RGB", (1920, 1080), GREEN), [(0, 0), (1760, 920)]
    for corner in corners:
        photo.paste(astronaut.resize((160, 160)), corner)
    boxes = sorted(one.box for one in mien.analyze(photo).faces)
    for box, corner in zip(boxes, corners, strict=True):
        assert overlap(box, np.multiply(face.box, 160 / 512) + corner * 2) > 0.7
