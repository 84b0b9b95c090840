import numpy as np
import pytest
import torch
from torch import nn

from helpers import ROOT, read_csv
from mien.geometry import face_frames, five_points
from mien.models.model import shipped
from mien.pose import euler_angles, head_axes
from mien.recipes import face as face_recipe
from mien.recipes.distillation import taught
from mien.recipes.face_targets import age_shares, covers
from mien.recipes.judged_eyes import judged_eyes
from mien.recipes.teachers import frozen_clip
from mien.recipes.teachers.mediapipe import BLENDSHAPES, MIRRORED_BLENDSHAPES
from mien.recipes.workspace import Workspace
from mien.training.faces import LabelledFaces, Variation, draw_view

PLAIN = Variation(jitter=0, colour=0, window=0, soften=0, occlude=0, roughen=0, mirror=0)


def test_no_recipe_may_ask_for_test_pictures(tmp_path):
    with pytest.raises(ValueError, match="test pictures"):
        Workspace(tmp_path, tmp_path).dataset("celeba", "test")


def test_a_band_is_spread_over_its_years():
    (band,), (exact,) = age_shares(np.array([[20, 29]])), age_shares(np.array([25]))
    assert band.sum() == pytest.approx(1)
    assert band @ np.arange(101) == pytest.approx(24.5, abs=0.01)
    assert band[20:30].sum() > 0.85
    assert exact[25] > 2 * band[25]


def test_only_a_set_of_masks_calls_a_covered_face_masked():
    grades = {"occlusion": np.array([0.0, 1, 2])}
    np.testing.assert_equal(covers("face_masks", grades, 3)["wearing_mask"], [0, np.nan, 1])
    np.testing.assert_equal(covers("wider_face", grades, 3)["wearing_mask"], [0, np.nan, np.nan])


def test_blendshapes_change_sides_in_a_mirror():
    mirrored = dict(zip(BLENDSHAPES, np.take(BLENDSHAPES, MIRRORED_BLENDSHAPES), strict=True))
    assert (mirrored["eye_blink_left"], mirrored["jaw_open"]) == ("eye_blink_right", "jaw_open")


def views(astronaut, face, variation, **targets):
    frames = face_frames(five_points(np.array([face.landmarks])))
    faces = LabelledFaces([np.asarray(astronaut)], frames, targets)
    return [
        face_recipe.relabelled(
            draw_view(faces, 0, face_recipe.CROP, variation, np.random.default_rng(seed))
        )
        for seed in range(12)
    ]


def test_a_mirrored_view_has_the_other_yaw_and_the_other_eye(astronaut, face):
    targets = {
        "axes": head_axes(np.array([[30.0, 0, 0]])),
        "eyes": np.array([[1.0, 0]]),
        "blendshapes": np.zeros((1, len(BLENDSHAPES))),
    }
    for view in views(astronaut, face, Variation(**vars(PLAIN) | {"mirror": 0.5}), **targets):
        side = -1 if view.mirrored else 1
        assert euler_angles(view.targets["axes"])[0] == pytest.approx(30 * side, abs=2)
        assert view.targets["eyes"].tolist() == [1, 0][::side]


def test_the_shipped_network_knows_how_far_a_view_is_turned(astronaut, face):
    for view in views(astronaut, face, Variation(**vars(PLAIN) | {"turn": 1, "mirror": 0.5})):
        predicted = shipped("face").run(np.asarray(view.image)[None])["turn"][0].argmax()
        assert view.targets["turn"][predicted] > 0.05


class SureTeacher(nn.Module):
    OUTPUTS = ("age", "sex")

    def forward(self, pixels):
        return torch.tensor([[20.0, 0]] * len(pixels)), torch.full((len(pixels), 1), 20.0)


def test_a_teacher_softens_a_label_and_fills_a_gap_but_leaves_a_turned_view_and_sex():
    batch = {
        "pixels": torch.zeros(3, 1, 1, 3),
        "age": torch.tensor([[0, 1], [torch.nan] * 2, [torch.nan] * 2]),
        "teachable": torch.tensor([[1.0], [1], [0]]),
    }
    filled = taught(batch, SureTeacher(), ["age", "sex"])
    np.testing.assert_allclose(filled["age"][:, 0], [0.15, 1, np.nan], rtol=1e-5)
    assert filled["age weight"][0] > filled["age weight"][1]
    assert "sex" not in filled


def test_clips_ages_spread_wider_for_older_faces():
    years = np.arange(101)
    shares = frozen_clip.age_shares(np.array([4.0, 50]), years)
    means = shares @ years
    child, adult = np.sqrt(shares @ years**2 - means**2)
    assert means == pytest.approx([4, 50], abs=0.6)
    assert adult > 4 * child


def test_judged_eyes_tell_apart_pictures_of_one_name(tmp_path):
    judged = {
        row["path"]: row["open"] for row in read_csv(ROOT / "src/mien/recipes/judged_eyes.csv")
    }
    shut = next(path for path in judged if "fairface/train" in path and judged[path] == "0")
    namesake = shut.replace("train", "val")
    faces = LabelledFaces([str(tmp_path / shut), str(tmp_path / namesake)], np.zeros((2, 2)), {})
    np.testing.assert_equal(judged_eyes(tmp_path, faces), [0, np.nan])
