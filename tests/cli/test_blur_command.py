import base64
import io
import os
import re
import shutil
import subprocess

import av
import numpy as np
import pytest
from PIL import Image, ImageCms

import mien
from filming import CODECS, backdrop, film, read, scene
from helpers import ASTRONAUT, encoded
from picturing import FORMATS, as_file, decoded, exif

# The face of a head that `scene` puts at (0, 0).
FACE = np.array([25, 35, 75, 90])


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}


def is_black(frame, corner):
    return np.asarray(frame.image().crop((FACE + corner * 2).tolist())).mean() < 6


def sound(path):
    with av.open(str(path)) as container:
        origin = container.start_time / av.time_base
        packets = [packet for packet in container.demux(audio=0) if packet.size]
        start = float(packets[-1].pts * packets[-1].time_base) - origin
        return b"".join(map(bytes, packets)), pytest.approx(start, abs=0.002)


@pytest.fixture
def study(tmp_path, astronaut):
    (tmp_path / "study" / "day").mkdir(parents=True)
    scene(astronaut, (9, 9)).save(tmp_path / "study" / "ana.jpg")
    scene(astronaut, (99, 9)).save(tmp_path / "study" / "day" / "ana.jpg")
    return tmp_path / "study"


def test_each_format_keeps_its_name_and_size_and_loses_all_else(run, tmp_path, astronaut):
    (tmp_path / "in").mkdir()
    upright = scene(astronaut, (9, 9))
    tags = exif(t274=6, t315="SECRET")
    tags.get_ifd(0x8825).update({1: "N", 2: (48.0, 8.0, 15.0)})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    extras = {"exif": tags.tobytes(), "xmp": b"<x>SECRET</x>", "comment": b"SECRET"}
    for format in FORMATS:
        stored = upright if format in ("BMP", "GIF") else upright.transpose(Image.ROTATE_90)
        if format in ("GIF", "TIFF", "WEBP"):
            extras |= {"save_all": True, "append_images": [stored.rotate(5)]}
        content = as_file(stored, format, icc_profile=profile, **extras)
        extras.pop("save_all", None), extras.pop("append_images", None)
        # A phone appends its second picture and its motion clip.
        trailer = encoded(upright) + b"SECRET" if format == "JPEG" else b""
        (tmp_path / "in" / f"a.{format.lower()}").write_bytes(content + trailer)
    run("blur", "in", "-o", "out")
    copies = files(tmp_path / "out")
    assert copies.keys() == files(tmp_path / "in").keys()
    for name, content in copies.items():
        assert b"SECRET" not in content
        assert content[:3] == (tmp_path / "in" / name).read_bytes()[:3]
        assert not mien.analyze(content, answers=["box"]).faces
        assert np.median(abs(decoded(content) - decoded(tmp_path / "in" / name))) < 4
        assert decoded(content).shape == np.shape(upright)
        assert name == "a.heif" or getattr(Image.open(io.BytesIO(content)), "n_frames", 1) == 1
    assert copies["a.jpeg"].count(b"\xff\xd8\xff") == 1
    wanted = ["-gps:all", "-Artist", "-Orientation", "-xmp:all", "-icc_profile:all", "-Comment"]
    listed = [
        subprocess.run(
            ["exiftool", "-q", "-s", *wanted, tmp_path / name], capture_output=True
        ).stdout
        for name in ("in", "out")
    ]
    assert b"GPSLatitude" in listed[0]
    assert listed[1] == b""


def test_folders_are_mirrored_and_a_failed_file_is_named_and_not_copied(
    run, study, tmp_path, astronaut
):
    (study / "cut.jpg").write_bytes(ASTRONAUT.read_bytes()[:9000])
    (study / "names.csv").write_text("ana")
    whole = film(tmp_path / "b.mkv", [scene(astronaut, (n, 9)) for n in range(20)]).read_bytes()
    (study / "cut.mkv").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "other").mkdir()
    odd = os.fsdecode(b'<i>"caf\xe9.png')
    backdrop(0, (40, 30)).point(lambda level: 99).save(tmp_path / "other" / odd)
    done = run("blur", "study", "other", "-o", "out", "--review", "look.html", status=1)
    assert sorted(files(tmp_path / "out")) == [f"other/{odd}", "study/ana.jpg", "study/day/ana.jpg"]
    for words in ("study/cut.jpg: damaged", "study/cut.mkv: ", "1 with no face found", "1 .csv"):
        assert words in done.stderr

    page = (tmp_path / "look.html").read_text()
    assert "<i>" not in page
    assert "<li>study/cut.mkv" in page
    links = re.findall(r'href="./(.*?)"', page)
    assert (links[0], len(links)) == ("out/other/%3Ci%3E%22caf%E9.png", 3)
    shown = [base64.b64decode(data) for data in re.findall(r'base64,(.*?)"', page)]
    assert [len(mien.analyze(one, answers=["box"]).faces) for one in shown] == [0, 0, 0]


def test_no_source_is_ever_written_over(run, study, tmp_path):
    (tmp_path / "alias").symlink_to(study)
    (tmp_path / "farm").mkdir()
    (tmp_path / "farm" / "day").symlink_to(study / "day")
    before = files(study)
    for source, output in (
        ("study", "study"),
        ("study", "alias"),
        ("study", "study/day"),
        ("study", "farm"),
        ("study/ana.jpg", "."),
    ):
        assert output in run("blur", source, "-o", output, "--overwrite", status=2).stderr
    assert files(study) == before
    assert not list(tmp_path.rglob("*.journal"))
    run("blur", "study", "-o", "study/out")
    assert "2 earlier output" in run("blur", "study", "-o", "study/out", "--overwrite").stderr
    assert sorted(files(study / "out")) == ["ana.jpg", "day/ana.jpg"]


def test_resume_trusts_only_its_journal(run, study, tmp_path, astronaut):
    call, out = ["blur", "study", "-o", "out"], tmp_path / "out"
    shutil.copytree(study, out)
    assert "--overwrite" in run(*call, "--resume", status=2).stderr
    film(study / "talk.mp4", [scene(astronaut, (9, 9))] * 3)
    run(*call, "--overwrite")
    first, written = files(out), (out / "talk.mp4").stat().st_mtime_ns
    assert "--resume" in run(*call, status=2).stderr
    assert "style (it was blur)" in run(*call, "--resume", "--style", "solid", status=2).stderr
    (out / "ana.jpg").unlink()
    (out / "day" / ".mien-0123456789ab-ana.jpg.partial").touch()
    shutil.copy(study / "ana.jpg", study / "day" / "ana.jpg")
    done = run(*call, "--resume", "--review", "look.html")
    assert "wrote 2 pictures to out; 1 done earlier" in done.stderr
    assert files(out) == first | {"day/ana.jpg": first["ana.jpg"]}
    assert (out / "talk.mp4").stat().st_mtime_ns == written
    assert (tmp_path / "look.html").read_text().count("<img") == 2 + 3
    (tmp_path / "mine.html").write_text("mine")
    assert "--overwrite" in run(*call, "--resume", "--review", "mine.html", status=2).stderr


def test_a_video_keeps_every_frame_its_time_and_the_sound(run, tmp_path, astronaut):
    (tmp_path / "in").mkdir()
    images = [scene(astronaut, (9, 9), size=(160, 144))] * 5
    for suffix in CODECS:
        times = None if suffix in ("avi", "mpg") else [0, 0.04, 0.2, 0.23, 0.5]
        path = tmp_path / "in" / f"a.{suffix}"
        film(path, images, times=times, sound=0 if suffix == "webm" else 0.8)
    run("blur", "in", "-o", "out", "--style", "solid")
    for suffix in CODECS:
        source, copy = (tmp_path / folder / f"a.{suffix}" for folder in ("in", "out"))
        frames, error = read(copy)
        assert error is None
        times = [frame.time for frame in read(source)[0]]
        assert [frame.time for frame in frames] == pytest.approx(times, abs=0.002), suffix
        assert all(is_black(frame, (9, 9)) for frame in frames)
        assert frames[0].image().size == (160, 144)
        with av.open(str(source)) as first, av.open(str(copy)) as second:
            assert first.format.name == second.format.name
        if suffix != "webm":
            (kept, start), (heard, due) = sound(copy), sound(source)
            assert (kept, start.expected) == (heard, due), suffix


def test_a_turned_odd_sized_video_loses_its_tags_and_its_other_stream(run, tmp_path, astronaut):
    upright = scene(astronaut, (9, 9), size=(161, 145))
    with av.open(str(tmp_path / "a.mov"), "w") as container:
        container.metadata["location"] = container.metadata["title"] = "SECRET"
        streams = [container.add_stream("mpeg4", 25, width=145, height=161) for _ in range(2)]
        for stream in streams:
            stream.set_display_rotation(-90)
        for stream in streams:
            frame = av.VideoFrame.from_image(upright.transpose(Image.ROTATE_90))
            container.mux([*stream.encode(frame), *stream.encode()])
    run("blur", "a.mov", "-o", "out", "--style", "solid")
    assert b"SECRET" not in (tmp_path / "out" / "a.mov").read_bytes()
    with av.open(str(tmp_path / "out" / "a.mov")) as container:
        assert len(container.streams) == 1
    ((frame,), _) = read(tmp_path / "out" / "a.mov")
    assert frame.image().size == (161, 145)
    assert is_black(frame, (9, 9))


def test_flickers_gaps_and_ends_are_covered(run, tmp_path, astronaut):
    corners = {10: [(9, 9)], 30: [(39, 9)], 20: [(210, 110)]}
    film(tmp_path / "a.mp4", [scene(astronaut, *corners.get(n, ())) for n in range(42)])
    run("blur", "a.mp4", "-o", "out", "--style", "solid")
    frames, _ = read(tmp_path / "out" / "a.mp4")
    covered = [
        is_black(frame, (int(np.interp(frame.number, [10, 30], [9, 39])), 9)) for frame in frames
    ]
    assert covered == [False] * 3 + [True] * 35 + [False] * 4
    assert all(is_black(frame, (210, 110)) for frame in frames[13:28])
