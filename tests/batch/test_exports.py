"""What `mien analyze` writes for other tools: lists, sidecars, crops and COCO."""

import json
import os
import shutil
import subprocess

import numpy as np
import pyarrow.parquet
import pytest
from PIL import Image, ImageOps
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from skimage.transform import SimilarityTransform, warp

import mien
from filming import film, scene
from helpers import ASTRONAUT, overlap, read_csv
from mien.geometry import five_points
from picturing import as_file, exif


@pytest.fixture
def photos(tmp_path, astronaut):
    (tmp_path / "photos").mkdir()
    shutil.copy(ASTRONAUT, tmp_path / "photos" / "one.jpg")
    pair = Image.new("RGB", (900, 512))
    pair.paste(astronaut)
    pair.paste(astronaut.resize((300, 300)), (600, 0))
    pair.save(tmp_path / "photos" / "pair.jpg")
    Image.new("RGB", (99, 66), "skyblue").save(tmp_path / "photos" / "sky.jpg")
    return tmp_path / "photos"


def regions(*paths):
    printed = subprocess.check_output(["exiftool", "-j", "-struct", "-validate", "-all", *paths])
    files = json.loads(printed)
    assert [file["Validate"] for file in files] == ["OK"] * len(paths)
    return [file["RegionInfo"] for file in files]


def test_a_list_names_each_keeper_once_and_can_be_read_back(run, photos, tmp_path, astronaut):
    odd = photos / os.fsdecode(b"caf\xe9 =1.jpg")
    shutil.copy(ASTRONAUT, odd)
    film(photos / "talk.mp4", [scene(astronaut, (9, 9))] * 3)
    call = ["analyze", "photos", "gone.jpg", "--answers", "box", "-o", "keep.txt"]
    run(*call, "--where", "faces == 1", status=1)
    kept = [f"photos/{name}" for name in (odd.name, "one.jpg", "talk.mp4")]
    assert (tmp_path / "keep.txt").read_bytes().splitlines() == list(map(os.fsencode, kept))
    again = run("analyze", "--files-from", "keep.txt", "--answers", "box").lines
    assert list(dict.fromkeys(line["source"] for line in again)) == kept
    odd.rename(photos / "two\nlines.jpg")
    assert "line break" in run(*call, "--overwrite", status=2).stderr


def test_rows_keep_their_places_and_name_their_crops(run, photos, tmp_path, astronaut):
    film(photos / "talk.mp4", [scene(astronaut, (9, 9), (200, 99))] * 2)
    call = ["analyze", "photos", "--where", "face == 2", "--crops", "crops"]
    call += ["--crop-size", 64, "--crop-format", "png", "--crop-style", "ffhq"]
    run(*call, "-o", "faces.csv")
    table = read_csv(tmp_path / "faces.csv")
    assert [(row["face"], row["faces"]) for row in table] == [("2", "2")] * 3
    assert float(table[0]["relative_size"]) == pytest.approx(300 / 512, abs=0.08)
    crops = [tmp_path / row["crop"] for row in table]
    assert sorted(crops) == sorted((tmp_path / "crops").rglob("*.png"))
    second = mien.analyze(photos / "pair.jpg").faces[1].crop(photos / "pair.jpg", 64, "ffhq")
    assert (Image.open(crops[0]).format, second.size) == ("PNG", (64, 64))
    assert Image.open(crops[0]).tobytes() == second.tobytes()

    run(*call, "-o", "faces.csv", "--resume")
    assert read_csv(tmp_path / "faces.csv") == table
    assert "cropping" in run(*call[:-2], "-o", "faces.csv", "--resume", status=2).stderr
    on_cluster = ["-o", "faces.parquet", "--cluster", "local", "--threads", 1, "--overwrite"]
    assert "1 with a new sidecar" in run(*call, *on_cluster, "--xmp").stderr
    parts = pyarrow.parquet.read_table(tmp_path / "faces.parquet")
    assert parts["crop"].to_pylist() == [row["crop"] for row in table]
    assert Image.open(crops[0]).tobytes() == second.tobytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--crop-size", 64], "need --crops"),
        (["--crops", "out", "--crop-size", 0], "16 to 4096"),
        (["--crops", "out", "--crop-style", "arcface", "--answers", "box"], "needs landmarks"),
        (["-o", "faces.json"], ".coco.json"),
    ],
)
def test_a_wrong_export_is_refused(run, tmp_path, options, message):
    assert message in run("analyze", ASTRONAUT, *options, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_crops_follow_the_published_templates(astronaut):
    tilted = astronaut.rotate(20, Image.BICUBIC, center=(225, 120), translate=(0, 120))
    (face,) = mien.analyze(tilted).faces
    points = five_points(np.array(face.landmarks)) - 0.5

    def differs(style, size, here, there):
        inverse = SimilarityTransform.from_estimate(here, there).inverse
        expected = warp(np.asarray(tilted), inverse, output_shape=(size, size), preserve_range=True)
        return abs(expected - np.asarray(face.crop(tilted, size, style))).mean()

    x, y = (
        [38.2946, 73.5318, 56.0252, 41.5493, 70.7299],
        [51.6963, 51.5014, 71.7366, 92.3655, 92.2041],
    )
    assert differs("arcface", 112, points, np.c_[x, y]) < 1
    eyes, across = points[:2].mean(axis=0), points[1] - points[0]
    down = points[3:].mean(axis=0) - eyes
    half = across + down[::-1] * (1, -1)
    half *= max(2 * np.hypot(*across), 1.8 * np.hypot(*down)) / np.hypot(*half)
    sides = eyes + 0.1 * down + np.array([-half, half])
    assert differs("ffhq", 256, sides, np.array([[-0.5, 127.5], [255.5, 127.5]])) < 1
    assert [face.crop(tilted, style=style).width for style in ("arcface", "ffhq")] == [112, 1024]


def test_pycocotools_reads_boxes_keypoints_and_answers(run, photos, tmp_path, face):
    run("analyze", "photos", "gone.jpg", "-o", "faces.coco.json", status=1)
    coco = COCO(tmp_path / "faces.coco.json")
    counts = {image["file_name"]: len(coco.imgToAnns[key]) for key, image in coco.imgs.items()}
    assert counts == {"photos/one.jpg": 1, "photos/pair.jpg": 2, "photos/sky.jpg": 0}
    first, (x1, y1, x2, y2) = coco.anns[1], face.box
    assert first["bbox"] == pytest.approx([x1, y1, x2 - x1, y2 - y1])
    assert first["keypoints"] == [number for point in face.landmarks for number in (*point, 2)]
    assert first["attributes"]["smiling"] == face.attributes.smiling
    assert set(np.ravel(coco.cats[1]["skeleton"])) == set(range(1, 69))
    scoring = COCOeval(coco, coco.loadRes([dict(one) for one in coco.anns.values()]), "bbox")
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)
    run("analyze", "photos/sky.jpg", "--answers", "box", "-o", "none.coco.json")
    assert COCO(tmp_path / "none.coco.json").anns == {}


def test_exiftool_finds_each_region_on_the_stored_pixels(run, tmp_path, astronaut):
    upright = astronaut.crop((120, 0, 440, 400))
    stored_sizes = {}
    cases = [("JPEG", turn) for turn in range(1, 9)]
    for format, turn in [*cases, ("PNG", 8), ("TIFF", 6), ("WEBP", 6), ("HEIF", 6)]:
        # Only 6 and 8 are not their own inverses.
        upright.getexif()[274] = {6: 8, 8: 6}.get(turn, turn)
        stored = ImageOps.exif_transpose(upright)
        stored = Image.fromarray(np.asarray(stored))
        name = f"{turn}.{format.lower()}"
        (tmp_path / name).write_bytes(as_file(stored, format, exif=exif(t274=turn).tobytes()))
        stored_sizes[name] = stored.size, turn
    lines = run("analyze", *stored_sizes, "--xmp", "--answers", "box").lines
    found = regions(*(tmp_path / f"{name}.xmp" for name in stored_sizes))
    for line, info, (size, turn) in zip(lines, found, stored_sizes.values(), strict=True):
        assert (line["width"], line["height"]) == upright.size
        assert info["AppliedToDimensions"] == {"W": size[0], "H": size[1], "Unit": "pixel"}
        ((area, kind),) = [(one["Area"], one["Type"]) for one in info["RegionList"]]
        centre, extent = np.array([[area["X"], area["Y"]], [area["W"], area["H"]]]) * size
        marked = Image.new("L", size)
        marked.paste(
            255, np.r_[centre - extent / 2, centre + extent / 2].round().astype(int).tolist()
        )
        marked.getexif()[274] = turn
        assert kind == "Face"
        assert overlap(ImageOps.exif_transpose(marked).getbbox(), line["faces"][0]["box"]) > 0.95


def test_only_miens_own_unchanged_sidecar_is_ever_replaced(run, photos):
    for name in ("adobe", "foreign"):
        shutil.copy(ASTRONAUT, photos / f"{name}.jpg")
    (photos / "adobe.xmp").write_text("edits")
    (photos / "foreign.jpg.xmp").write_text("")
    call = ["analyze", "photos", "--xmp", "--answers", "box"]
    assert "2 with a new sidecar; 2 with an existing sidecar" in run(*call).stderr
    subprocess.run(
        ["exiftool", "-overwrite_original", "-Rating=5", photos / "one.jpg.xmp"], check=True
    )
    before = {path.name: path.read_bytes() for path in photos.glob("*.xmp")}
    assert sorted(before) == ["adobe.xmp", "foreign.jpg.xmp", "one.jpg.xmp", "pair.jpg.xmp"]
    assert "4 with an existing sidecar" in run(*call, "--where", "face == 1").stderr
    assert (photos / "pair.jpg.xmp").read_bytes() == before.pop("pair.jpg.xmp")
    assert "3 with an existing sidecar" in run(*call, "--where", "face == 1", "--overwrite").stderr
    assert len(regions(photos / "pair.jpg.xmp")[0]["RegionList"]) == 1
    run(*call, "--where", "face == 3", "--overwrite")
    assert {path.name: path.read_bytes() for path in photos.glob("*.xmp")} == before
