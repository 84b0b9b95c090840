import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import mien
from filming import HEAD, backdrop
from helpers import ASTRONAUT
from mien.analysis.bridging import Bridges
from mien.drawing.hiding import hide


def blackness(image, box):
    return (np.asarray(image.crop(box)) == 0).all(axis=2).mean()


def bridged(lefts, shots=None, rate=25):
    """The left edges of each frame's boxes, from those of one track, or None where it is missed."""
    bridges = Bridges()
    for number, left in enumerate(lefts):
        faces = () if left is None else (mien.Face((left, 0, left + 50, 50), 0.1, track=1),)
        bridges.add(mien.Result("a", faces=faces), number / rate, shots[number] if shots else 0)
    return [sorted({round(left) for left in boxes[:, 0]}) for boxes in bridges.boxes()]


@pytest.mark.parametrize("style", ["blur", "mosaic", "solid"])
def test_the_face_is_gone_and_the_source_is_untouched(astronaut, face, style):
    pixels = np.array(astronaut)
    blurred = mien.blur(pixels, style=style)
    assert (pixels == np.asarray(astronaut)).all()
    assert not mien.analyze(blurred, answers=["box"]).faces
    assert (np.asarray(blurred) == pixels).all(axis=2).mean() > 0.8
    assert np.asarray(blurred.crop(face.box)).std() < np.asarray(astronaut.crop(face.box)).std()
    assert mien.blur(pixels[..., ::-1], style=style, channels="bgr") == blurred


def test_a_wrong_call_names_its_cause():
    with pytest.raises(mien.UsageError, match="blur, mosaic or solid"):
        mien.blur(ASTRONAUT, style="smudge")
    with pytest.raises(mien.PictureError, match=r"absent\.jpg"):
        mien.blur("absent.jpg")


def test_the_blur_holds_nothing_of_how_the_pixels_lay(astronaut):
    """Within each of the sixteen cells, they can be shuffled and the result is the same."""
    pixels = np.asarray(astronaut.crop((165, 60, 285, 180)))
    cells = pixels.reshape(4, 30, 4, 30, 3)
    order = np.random.default_rng(0).permutation(30)
    faces = [
        Image.fromarray(one.reshape(120, 120, 3))
        for one in (cells, cells[:, order][:, :, :, order])
    ]
    for image in faces:
        hide(image, np.array([[20.0, 20, 100, 100]]), "blur")
    assert faces[0].crop((20, 20, 100, 100)) == faces[1].crop((20, 20, 100, 100))


@given(st.integers(-40, 99), st.integers(-40, 99), st.integers(41, 90), st.integers(41, 90))
def test_the_shape_covers_the_whole_box(left, top, width, height):
    image = Image.new("RGB", (100, 100), "white")
    box = np.clip([left, top, left + width, top + height], 0, 100)
    hide(image, box[None].astype(float), "solid")
    assert blackness(image, box.tolist()) == 1


def test_a_huge_face_and_a_lone_speck_are_both_hidden(astronaut, face):
    picture = backdrop(0, (3200, 1800))
    boxes = []
    for scale, corner in ((10, (0, 0)), (0.36, (2800, 900))):
        picture.paste(astronaut.crop(HEAD).resize((int(150 * scale), int(180 * scale))), corner)
        boxes.append((np.subtract(face.box, HEAD[:2] * 2) * scale + corner * 2).tolist())
    blurred = mien.blur(picture, style="solid")
    assert min(blackness(blurred, box) for box in boxes) > 0.95


def test_gaps_are_filled_and_ends_extended():
    lefts = bridged([None] * 10 + [100, 102] + [None] * 29 + [162] + [None] * 10)
    assert [bool(frame) for frame in lefts] == [False] * 3 + [True] * 46 + [False] * 3
    assert lefts[3] == [86, 100]
    assert lefts[26] == [132]
    assert lefts[14] == [102, 108]
    assert lefts[48] == [162]


def test_an_extension_barely_passes_a_cut_and_reaches_a_slow_videos_next_frame():
    lefts = bridged([7] + [None] * 5, shots=[0, 1, 1, 1, 1, 1])
    assert lefts == [[7], [7], [7], [], [], []]
    assert bridged([None, None, 7, None, None], rate=1) == [[], [7], [7], [7], []]
    assert bridged([None, None]) == [[], []]
