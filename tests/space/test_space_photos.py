"""Reading faces from photos, and averages and morphs."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import mien
from helpers import ASTRONAUT
from mien.geometry import five_points
from mien.space import FaceReader, average, morph

SIZE = 160


def with_points(path, image, landmarks):
    image.save(path)
    rows = "".join(f"{x + 0.5} {y + 0.5}\n" for x, y in landmarks)
    path.with_suffix(".pts").write_text(f"version: 1\nn_points: {len(landmarks)}\n{{\n{rows}}}\n")
    return path


@pytest.fixture
def pair(astronaut, face, tmp_path):
    """The astronaut, and a wider one with her red and blue swapped."""
    other = Image.merge("RGB", astronaut.split()[::-1]).resize((640, 512))
    return (
        with_points(tmp_path / "a.png", astronaut, face.landmarks),
        with_points(tmp_path / "b.png", other, np.array(face.landmarks) * (1.25, 1)),
    )


def frames(*arguments, **options):
    return np.array([np.asarray(frame) for frame in morph(*arguments, size=SIZE, **options)], int)


def redness(picture):
    return (picture[60:120, 60:100, 0] - picture[60:120, 60:100, 2]).mean()


def landmarks_in(picture):
    return np.array(mien.analyze(picture.astype(np.uint8), cropped=True).faces[0].landmarks)


def test_a_morph_runs_evenly_between_the_aligned_originals(pair):
    steps = frames(*pair, steps=5)
    for end, photo in zip(steps[[0, -1]], pair, strict=True):
        np.testing.assert_array_equal(end, np.asarray(average(photo, SIZE)))
    assert abs(steps - frames(*pair[::-1], steps=5)[::-1]).max() <= 1
    reds = [redness(step) for step in steps]
    np.testing.assert_allclose(reds, np.linspace(reds[0], reds[-1], 5), atol=3)
    eyes = five_points(landmarks_in(steps[0]))[:2] / SIZE
    np.testing.assert_allclose(eyes, [[0.39, 0.46], [0.61, 0.46]], atol=0.02)


def test_shape_only_and_texture_only(pair):
    first, last = frames(*pair, steps=2)
    shaped, textured = (frames(*pair, steps=2, only=part) for part in ("shape", "texture"))
    np.testing.assert_array_equal([shaped[0], textured[0]], [first, first])
    # The two photos differ in colour and width alone, so each mixture is one of them, recoloured.
    for mixture, like in ((shaped[1], last), (textured[1], first)):
        face = np.s_[70:110, 60:100]
        assert abs(mixture[face] - like[face][..., ::-1]).mean() < 3


def test_the_oval_hides_the_surroundings_alone(pair):
    plain, masked = frames(*pair, steps=3), frames(*pair, steps=3, oval=True)
    assert (masked[:, :, :40] == 128).all()
    np.testing.assert_array_equal(masked[:, 70:110, 60:100], plain[:, 70:110, 60:100])


@pytest.mark.parametrize(("oval", "grey"), [(False, False), (True, True)])
def test_luminance_and_contrast_can_be_held_along_a_morph(pair, oval, grey):
    Image.open(pair[1]).point(lambda value: value * 0.6).save(pair[1])

    def measured(**options):
        steps = list(morph(*pair, 5, size=SIZE, oval=oval, grey=grey, **options))
        assert {step.mode for step in steps} == {"L" if grey else "RGB"}
        luma = np.array([step.convert("L") for step in steps], float)
        return np.ptp(luma.mean(axis=(1, 2))), np.ptp(luma.std(axis=(1, 2)))

    assert min(measured()) > 3
    assert np.less(measured(match_luminance=True), (0.1, 0.5)).all()


def test_closed_lips_do_not_tint_teeth(face, tmp_path):
    opened, closed = np.array(face.landmarks), np.array(face.landmarks)
    opened[[55, 56, 57, 58, 59, 65, 66, 67], 1] += 8
    closed[[67, 66, 65]] = closed[[61, 62, 63]]
    lips = Image.new("RGB", (512, 512), (200, 60, 60))
    teeth = lips.copy()
    ImageDraw.Draw(teeth).polygon(opened[60:].ravel().tolist(), "white")
    pair = (
        with_points(tmp_path / "a.png", teeth, opened),
        with_points(tmp_path / "b.png", lips, closed),
    )
    for halfway in (frames(*pair, steps=3)[1], np.asarray(average(tmp_path, SIZE))):
        assert (halfway[..., 2] > 240).sum() > 20


def test_a_tilted_photo_leaves_no_border_in_a_morph(face, tmp_path):
    points = (np.array(face.landmarks) - face.box[:2]) @ [[0.96, 0.28], [-0.28, 0.96]] + (40, 0)
    tight = with_points(tmp_path / "a.png", Image.new("RGB", (140, 140), (200, 150, 90)), points)
    whole = with_points(tmp_path / "b.png", Image.new("RGB", (512, 512), "grey"), face.landmarks)
    assert np.ptp(frames(tight, whole, steps=3), axis=(1, 2)).max() <= 1


def test_an_average_of_small_photos_loses_nothing_to_its_coarser_grid(pair):
    end = np.asarray(next(morph(*pair, size=512)), int)
    assert abs(np.asarray(average(pair[0], 512)) - end).mean() < 1


def test_an_average_of_many_stays_in_place_under_its_plainer_filters(astronaut, face, tmp_path):
    for number in range(16):
        photo = with_points(tmp_path / f"{number}.bmp", astronaut, face.landmarks)
    assert abs(np.asarray(average(tmp_path, 256), int) - average(photo, 256)).mean() < 2


def test_an_average_of_one_face_in_many_poses_is_as_sharp_as_it(astronaut, face, tmp_path):
    points = np.array(face.landmarks)
    alone = np.asarray(average(with_points(tmp_path / "a.png", astronaut, points), SIZE), int)
    turned = np.c_[points[:, 1], 512 - points[:, 0]]
    with_points(tmp_path / "turned.png", astronaut.rotate(90), turned)
    with_points(tmp_path / "large.jpg", astronaut.resize((2048, 2048)), points * 4)
    # What one photo lacks comes from the others, and is not darkened.
    with_points(tmp_path / "cut.png", astronaut.crop((170, 0, 512, 512)), points - (170, 0))
    assert abs(np.asarray(average(tmp_path, SIZE), int) - alone).mean() < 2


def test_an_average_takes_a_face_that_the_edge_cuts_in_half(astronaut, tmp_path):
    astronaut.crop((0, 0, 512, 120)).save(tmp_path / "cut.png")
    reader = FaceReader()
    alone = np.asarray(average(tmp_path, SIZE, reader=reader), int)
    assert not reader.left_out
    assert abs(alone - frames(*[tmp_path / "cut.png"] * 2, steps=2)[0]).mean() < 1


def test_found_and_given_landmarks_frame_a_face_alike(astronaut, face, tmp_path):
    with_points(tmp_path / "given.png", astronaut, face.landmarks)
    astronaut.rotate(12, Image.Resampling.BICUBIC).save(tmp_path / "tilted.png")
    given, found = FaceReader().faces(tmp_path).landmarks
    assert np.linalg.norm(given - found, axis=1).mean() < 3


def test_photos_that_give_no_face_are_named(astronaut, face, tmp_path):
    astronaut.save(tmp_path / "a.jpg")
    Image.new("RGB", (200, 200), "grey").save(tmp_path / "blank.png")
    (tmp_path / "broken.jpg").write_text("text")
    with_points(tmp_path / "far.png", astronaut, np.array(face.landmarks) * 4)
    twins = Image.new("RGB", (1024, 512))
    twins.paste(astronaut), twins.paste(ImageOps.mirror(astronaut), (512, 0))
    twins.save(tmp_path / "twins.png")
    reader = FaceReader()
    assert len(reader.faces(tmp_path)) == 1
    assert [item.reason for item in reader.left_out] == [
        "no face", "unreadable", "mismatched landmarks", "no clearly main face"
    ]  # fmt: skip
    with pytest.raises(mien.DatasetError, match=r"blank\.png: no face"):
        morph(ASTRONAUT, tmp_path / "blank.png")


def test_any_number_of_landmarks_serves_if_all_agree(astronaut, face, pair, tmp_path):
    few = with_points(tmp_path / "c.png", astronaut, face.landmarks[::4])
    with pytest.raises(mien.DatasetError, match=r"c\.pts has 17, but .*a\.pts has 68"):
        FaceReader().faces(tmp_path)
    with pytest.raises(mien.DatasetError, match="mismatched landmarks"):
        morph(pair[0], few)
    with pytest.raises(mien.DatasetError, match="the space has 68"):
        FaceReader().faces(few, points=68)
    assert FaceReader().faces(few).landmarks.shape == (1, 17, 2)
    assert mien.analyze(frames(few, few, steps=2)[1].astype(np.uint8)).faces
