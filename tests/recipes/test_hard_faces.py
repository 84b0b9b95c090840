from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageFilter

from mien.geometry import face_frames, five_points
from mien.models.model import shipped
from mien.recipes.hard_faces import doubt_repeats
from mien.training.faces import LabelledFaces


@pytest.fixture
def sharp_and_blurred(astronaut, face):
    pictures = [np.asarray(astronaut), np.asarray(astronaut.filter(ImageFilter.GaussianBlur(9)))]
    return LabelledFaces(pictures, face_frames(five_points(np.array([face.landmarks] * 2))), {})


def test_a_face_that_is_in_doubt_is_shown_more_often(sharp_and_blurred):
    sharp, blurred = doubt_repeats(shipped("face"), "ferplus", sharp_and_blurred)
    assert sharp == 1 < blurred


@pytest.mark.parametrize("network", ["face", "portrait"])
def test_labels_have_no_say(sharp_and_blurred, network):
    labelled = (replace(sharp_and_blurred, targets={"sex": np.full(2, male)}) for male in (0, 1))
    as_women, as_men = (doubt_repeats(shipped(network), "fairface", one) for one in labelled)
    assert as_women.tolist() == as_men.tolist()
    assert as_women.max() > 1
