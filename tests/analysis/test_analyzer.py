import copy
import dataclasses
import itertools

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

import mien
from helpers import ASTRONAUT, assert_alike, encoded, overlap, paint_mask
from mien.analysis import describer
from mien.geometry import MIRRORED_68, to_complex

TIGHT = (178, 70, 272, 174)


def test_the_astronaut(face):
    assert overlap(face.box, (180, 62, 270, 176)) > 0.75
    assert face.score > 0.9
    assert np.mean(face.landmarks[36:42], axis=0) == pytest.approx((203.5, 101.5), abs=2.5)
    assert np.mean(face.landmarks[42:48], axis=0) == pytest.approx((247, 104), abs=2.5)
    assert face.attributes["smiling"] > 0.9 > 0.1 > face.attributes["eyeglasses"]
    assert face.expression["happiness"] > 0.9
    assert 25 < face.age.years < 50


def test_the_astronaut_is_a_woman(face):
    assert face.sex.female > 0.9


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="she gets 1% for female")
def test_grace_hopper_is_a_woman(real_files):
    (face,) = mien.analyze(real_files / "pillow" / "hopper.png").faces
    assert face.sex.likeliest == "female"


def test_the_answers_hang_together(face):
    assert tuple(face.attributes) == mien.ATTRIBUTES
    assert len(face.attributes) == 40
    assert sum(face.expression.values()) == pytest.approx(1, abs=1e-3)
    assert face.sex.male == face.attributes["male"] == pytest.approx(1 - face.sex.female)
    assert face.age.low < face.age.years < face.age.high


def test_both_networks_have_a_say_in_expression_and_age(astronaut, monkeypatch):
    # With the smile hidden, no probability is rounded to 0 or 1.
    hidden = astronaut.copy()
    hidden.paste("tan", (195, 135, 255, 165))

    def answers():
        (face,) = mien.analyze(hidden.crop(TIGHT), cropped=True).faces
        return face.age.years, face.expression["happiness"] / face.expression["neutral"]

    together, alone = answers(), []
    for share in (0, 1):
        shares = dict.fromkeys(describer._FACE_NETWORK_SHARES, share)
        monkeypatch.setattr(describer, "_FACE_NETWORK_SHARES", shares)
        alone.append(answers())
    assert (np.min(alone, axis=0) < together).all()
    assert (together < np.max(alone, axis=0)).all()


def test_results_are_frozen_and_survive_copying(face):
    with pytest.raises(dataclasses.FrozenInstanceError):
        face.score = 0
    with pytest.raises(TypeError):
        face.attributes["smiling"] = 0
    assert {face} == {copy.deepcopy(face), mien.Face.from_dict(face.to_dict())}


def test_every_kind_of_source_gives_one_answer(astronaut, face):
    for source in (ASTRONAUT, str(ASTRONAUT), ASTRONAUT.read_bytes(), np.asarray(astronaut)):
        assert mien.analyze(source).faces == (face,)
        assert [result.faces for result in mien.Analyzer().analyze_many(source)] == [(face,)]


def test_a_callers_image_is_left_as_it_was(astronaut, tmp_path):
    astronaut.resize((3000, 3000)).save(tmp_path / "large.jpg")
    with Image.open(tmp_path / "large.jpg") as image:
        assert mien.analyze(image).width == image.width == 3000


@pytest.mark.parametrize(
    "array", [np.zeros((3, 64, 64), np.uint8), np.zeros((64, 64, 3)), np.zeros(5)]
)
def test_an_array_that_is_no_picture_is_refused(array):
    with pytest.raises(mien.PictureError, match="an array must"):
        mien.analyze(array)


@pytest.mark.parametrize(
    "setting", [{"min_score": 2}, {"min_face": -1}, {"max_side": 0}, {"threads": 0}]
)
def test_wrong_settings_are_refused(setting):
    with pytest.raises(mien.UsageError):
        mien.Analyzer(**setting)


@pytest.mark.parametrize("scale", [0.5, 1, 2.5, 4, 7, 30])
def test_a_face_that_fills_the_frame(astronaut, face, scale):
    tight = astronaut.crop(TIGHT)
    tight = tight.resize((round(tight.width * scale), round(tight.height * scale)), Image.BICUBIC)
    (found,) = mien.analyze(tight).faces
    assert_alike(found, face, -scale * np.array(TIGHT[:2]), scale)
    assert 0 <= found.box[0] < found.box[2] <= tight.width


@pytest.mark.parametrize("degrees", [-45, 45])
def test_a_tilted_head(astronaut, face, degrees):
    (found,) = mien.analyze(astronaut.rotate(degrees, Image.BICUBIC, center=(225, 120))).faces
    eyes = [complex(*np.subtract(f.landmarks[45], f.landmarks[36])) for f in (found, face)]
    assert np.angle(eyes[1] / eyes[0], deg=True) == pytest.approx(degrees, abs=3)
    assert found.age.years == pytest.approx(face.age.years, abs=5)
    assert found.expression["happiness"] > 0.9


@pytest.mark.parametrize("degrees", [90, 135, 180, 270])
def test_a_face_is_read_whichever_way_up_it_is(astronaut, face, degrees):
    (found,) = mien.analyze(astronaut.rotate(degrees, Image.BICUBIC)).faces
    centre, turn = complex(256, 256), np.exp(1j * np.radians(degrees))
    upright = (to_complex(np.array(found.landmarks)) - centre) * turn + centre
    assert abs(upright - to_complex(np.array(face.landmarks))).mean() < 2.5
    assert (face.pose.roll - found.pose.roll) % 360 == pytest.approx(degrees, abs=4)
    assert found.age.years == pytest.approx(face.age.years, abs=5)
    assert found.expression.likeliest == "happiness"


def test_the_astronaut_is_a_woman_whichever_way_up(astronaut):
    turned = (astronaut.rotate(degrees, Image.BICUBIC) for degrees in (90, 135, 180, 270))
    assert [mien.analyze(image).faces[0].sex.likeliest for image in turned] == ["female"] * 4


@pytest.mark.parametrize("size", [(12_000, 2_000), (1_080, 9_000)])
def test_a_face_is_found_once_anywhere_in_a_long_picture(astronaut, face, size):
    picture, along = Image.new("RGB", size, (90, 110, 100)), int(size[1] > size[0])
    # One lies where two tiles meet.
    corners = [
        (place, 200)[:: -1 if along else 1]
        for place in (0, size[along] // 2 - 225 + 105 * along, size[along] - 512)
    ]
    for corner in corners:
        picture.paste(astronaut, corner)
    found = sorted(mien.analyze(picture).faces, key=lambda one: one.box[along])
    for one, corner in zip(found, corners, strict=True):
        assert_alike(one, face, corner)


@pytest.mark.parametrize("scale", [2, 3])
def test_a_face_that_the_edge_cuts_is_found_once(astronaut, scale):
    for right in range(205, 245, 5):
        picture = astronaut.crop((0, 0, right, 512)).resize((scale * right, scale * 512))
        assert len(mien.analyze(picture).faces) == 1, right


def test_a_masked_face_is_found_with_its_landmarks_in_place(astronaut, face):
    for seed in range(4):
        (found,) = mien.analyze(paint_mask(astronaut, face, seed)).faces
        assert np.linalg.norm(np.subtract(found.landmarks, face.landmarks), axis=1).mean() < 4
        assert min(found.quality.wearing_mask, found.quality.occluded) > 0.8


def test_a_mirror_image_gives_mirrored_landmarks(astronaut, face):
    (found,) = mien.analyze(ImageOps.mirror(astronaut)).faces
    mirrored = np.array(found.landmarks)[MIRRORED_68] * (-1, 1) + (512, 0)
    assert np.linalg.norm(mirrored - face.landmarks, axis=1).mean() < 2


def test_the_small_faces_of_a_12_megapixel_group_are_read_from_its_own_pixels(astronaut, face):
    photo, scale = Image.new("RGB", (4032, 3024), (90, 110, 100)), 0.7
    corners = list(itertools.product(range(100, 3600, 610), range(300, 2600, 730)))
    for corner in corners:
        photo.paste(astronaut.resize((358, 358)), corner)
    found = mien.analyze(encoded(photo, quality=92)).faces
    assert len(found) == len(corners)
    for corner in corners:
        nearest = min(found, key=lambda f: np.hypot(*np.subtract(f.box[:2], corner) - 100))
        assert_alike(nearest, face, corner, scale)
        assert nearest.attributes["blurry"] < 0.3


def test_min_face_is_in_the_pictures_own_pixels(astronaut):
    small = astronaut.resize((72, 72))
    assert mien.analyze(small).faces == ()
    assert len(mien.analyze(small, min_face=0).faces) == 1


def test_pictures_with_no_face_get_none(astronaut):
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    below_the_neck = astronaut.crop((0, 200, 512, 512))
    plain = [Image.new("RGB", size, "tan") for size in ((1, 1), (5000, 2), (300, 300))]
    for picture in (noise, below_the_neck, below_the_neck.resize((3000, 1800)), *plain):
        assert mien.analyze(picture).faces == ()


def test_tight_and_loose_crops_agree(astronaut):
    tight, loose = (
        mien.analyze(astronaut.crop(box), cropped=True) for box in (TIGHT, (100, 0, 350, 280))
    )
    assert_alike(tight.faces[0], loose.faces[0], (100 - TIGHT[0], -TIGHT[1]))
    assert tight.faces[0].age.years == pytest.approx(loose.faces[0].age.years, abs=5)


def test_cropped_always_gives_exactly_one_face(astronaut):
    pair = Image.new("RGB", (400, 200))
    pair.paste(astronaut.crop((125, 20, 325, 220)), (100, 0))
    pair.paste(astronaut.crop(TIGHT).resize((50, 55)), (10, 10))
    (central,) = mien.analyze(pair, cropped=True).faces
    assert central.box[0] > 100
    (nothing,) = mien.analyze(Image.new("RGB", (3, 2)), cropped=True).faces
    assert (nothing.score, nothing.box) == (0, (0, 0, 3, 2))


def test_a_blurred_face_widens_the_age_interval(astronaut, face):
    (blurred,) = mien.analyze(astronaut.filter(ImageFilter.GaussianBlur(3))).faces
    assert blurred.age.high - blurred.age.low > face.age.high - face.age.low
    assert blurred.attributes["blurry"] > face.attributes["blurry"]


def test_many_keeps_order_and_goes_on_after_an_error(astronaut):
    sources = [astronaut.resize((side, side)) for side in range(900, 200, -50)]
    sources[3] = "absent.jpg"
    one, many = (list(mien.Analyzer(threads=n).analyze_many(sources)) for n in (1, 4))
    assert one == many
    assert [result.width for result in many[:5]] == [900, 850, 800, None, 700]
    assert (many[3].source, many[3].error) == ("absent.jpg", "No such file or directory")


def test_many_reads_only_a_little_ahead():
    taken = itertools.count()
    endless = (ASTRONAUT for _ in taken)
    assert len(list(itertools.islice(mien.Analyzer(threads=2).analyze_many(endless), 3))) == 3
    assert next(taken) < 30


def test_a_real_group_photo(real_files):
    faces = mien.analyze(real_files / "py-feat" / "multi_face.jpg").faces
    assert len(faces) == 5
    assert all(18 < face.age.years < 45 for face in faces)
