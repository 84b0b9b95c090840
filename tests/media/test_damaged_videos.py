import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mien
from filming import analyzed, film, read
from mien.errors import PictureError


def frame_starts(path):
    with av.open(str(path)) as container:
        return [packet.pos for packet in container.demux()]


@pytest.mark.parametrize("harm", ["cut", "noise"])
@pytest.mark.parametrize("end", ["mp4", "mkv", "webm", "avi", "mpg", "mts"])
def test_a_damaged_file_gives_its_good_frames_and_says_so(tmp_path, walk, end, harm):
    path = film(tmp_path / f"a.{end}", walk, **({"movflags": "faststart"} if end == "mp4" else {}))
    whole, noise = path.read_bytes(), np.random.default_rng(0).bytes(6000)
    # Noise that stays inside one frame can be a valid picture, so this hits a frame's header.
    middle = next(start for start in frame_starts(path)[22:] if start) - 40
    path.write_bytes(whole[:middle] + (noise + whole[middle + 6000 :] if harm == "noise" else b""))
    (frames, error), (threaded, same_error) = read(path), read(path, threads=3)
    assert 15 < len(frames) < 40
    assert "truncated" in error
    assert ([f.time for f in threaded], same_error) == ([f.time for f in frames], error)
    for frame in frames[:15]:
        shown = np.asarray(walk[round(frame.time * 25)])
        assert abs(np.asarray(frame.image(), float) - shown).mean() < 6


@pytest.mark.parametrize("cell", [188, 192])
def test_a_loss_that_a_transport_streams_counter_cannot_show_is_reported(tmp_path, walk, cell):
    path = film(tmp_path / "a.mts", walk, mpegts_m2ts_mode=str(int(cell == 192)))
    whole, starts = path.read_bytes(), frame_starts(path)
    for lost in (16 * cell, 32 * cell):
        for start in starts[21:28]:
            path.write_bytes(whole[:start] + bytes(lost) + whole[start + lost :])
            frames, error = read(path)
            assert 15 < len(frames) < 40
            assert "frames are missing" in error


@pytest.mark.parametrize("m2ts", ["0", "1"])
def test_a_pause_in_a_transport_stream_is_no_damage(tmp_path, walk, m2ts):
    times = [0, 0.04, 0.5, 0.54, 2]
    path = film(tmp_path / "a.mts", walk[:5], times=times, sound=2, mpegts_m2ts_mode=m2ts)
    frames, error = read(path)
    assert (len(frames), error) == (5, None)


@pytest.mark.parametrize("end", ["mp4", "mkv", "avi", "mts"])
def test_sound_that_outlasts_the_pictures_is_no_damage(tmp_path, walk, end):
    frames, error = read(film(tmp_path / f"a.{end}", walk[:10], sound=1.5), threads=2)
    assert (len(frames), error) == (10, None)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, walk):
    folder, images = tmp_path_factory.mktemp("tiny"), [image.reduce(5) for image in walk[:5]]
    return [film(folder / f"a.{end}", images) for end in ("mp4", "webm", "avi", "mpg", "mts")]


@given(st.integers(0, 4), st.floats(0, 1), st.binary(min_size=1, max_size=12))
def test_any_damage_gives_frames_or_a_cause(tiny, kind, place, noise):
    whole, path = tiny[kind].read_bytes(), tiny[kind].with_stem("harmed")
    offset = int(place * len(whole))
    path.write_bytes(whole[:offset] + noise + whole[offset + len(noise) :])
    try:
        frames, error = read(path, threads=2)
    except PictureError as refusal:
        frames, error = [], str(refusal)
    assert error or frames
    assert all(frame.image().width for frame in frames)


def test_each_cause_is_named(tmp_path, walk):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mov").write_text("hello")
    film(tmp_path / "real.mp4", walk[:2])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    causes = {
        "empty.mp4": "is empty",
        "text.mov": "not a video",
        "list.mp4": "not a video",
        "gone.mkv": "No such file",
    }
    for name, cause in causes.items():
        (result,) = analyzed(tmp_path / name)
        assert cause in result.error
    with pytest.raises(PictureError, match="a video, not a picture"):
        mien.analyze(tmp_path / "real.mp4")
    with pytest.raises(mien.UsageError, match="more than 0"):
        mien.Analyzer(fps=0)


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
@pytest.mark.parametrize("second_start", [0, 0.52, 60])
def test_joined_camera_files_are_whole(tmp_path, walk, codec, second_start):
    path = film(tmp_path / "a.mts", walk[:13], codec=codec, sound=0.5)
    later = film(
        tmp_path / "b.mts", walk[13:26], codec=codec, sound=0.5, output_ts_offset=str(second_start)
    )
    path.write_bytes(path.read_bytes() + later.read_bytes())
    for threads in (1, 3):
        frames, error = read(path, threads=threads)
        assert (len(frames), error) == (26, None)


def test_a_frame_that_a_transport_stream_lost_whole_is_reported(tmp_path, walk):
    path = film(tmp_path / "a.mts", walk)
    whole, starts = path.read_bytes(), frame_starts(path)
    path.write_bytes(whole[: starts[24]] + whole[starts[25] :])
    assert "frames are missing" in read(path)[1]


@pytest.mark.parametrize("options", [{}, {"live": "1"}, {"reserve_index_space": "5000"}])
def test_pauses_and_other_streams_in_matroska_are_no_damage(tmp_path, walk, options):
    times = [step / 25 + step // 10 for step in range(30)]
    frames, error = read(film(tmp_path / "a.mkv", walk[:30], times=times, sound=3, **options))
    assert (len(frames), error) == (30, None)
