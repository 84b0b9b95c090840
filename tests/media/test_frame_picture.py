import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.geometry import Crop
from mien.media.crop import cut_all, fine_enough
from mien.media.display import Layout
from mien.media.frame_picture import FramePicture
from mien.media.picture import Picture

SIZE, CROP = (480, 270), Crop(24, 32, span=1.5)


def stored_frame(colorspace=1, color_range=1):
    planes = np.random.default_rng(0).integers(0, 256, (SIZE[1] * 3 // 2, SIZE[0]), np.uint8)
    frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
    frame.colorspace, frame.color_range = colorspace, color_range
    return frame


@given(
    orientation=st.integers(1, 8),
    colours=st.sampled_from([(1, 1), (5, 2)]),
    places=st.lists(st.tuples(st.integers(-60, 520), st.integers(-60, 520)), min_size=1),
    axis=st.sampled_from([11.3, 31.7j, 40.1 - 30.3j, 250.3]),
)
def test_crops_of_parts_equal_those_of_the_whole_frame(orientation, colours, places, axis):
    frame, layout = stored_frame(*colours), Layout(SIZE, (0, 0, *SIZE), orientation)
    with FramePicture(frame, layout) as lazy, Picture(layout.render(frame)) as whole:
        assert lazy.size == whole.size
        for x, y in places[:3]:
            frames = np.array([[complex(x + 0.137, y + 0.291), axis]])
            got, expected = (cut_all(*fine_enough(p, frames, CROP), CROP) for p in (lazy, whole))
            assert got.astype(int) == pytest.approx(expected, abs=1)


def test_a_small_face_converts_few_pixels():
    with FramePicture(stored_frame(), Layout(SIZE, (0, 0, *SIZE), 6)) as picture:
        image, _ = fine_enough(picture, np.array([[100 + 300j, 30]]), CROP)
    assert image.width * image.height < SIZE[0] * SIZE[1] / 8
