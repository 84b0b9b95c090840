import shutil

import numpy as np
import pytest
from PIL import Image
from safetensors.torch import load_file

import mien
from mien.analysis.detector import as_rgbx
from mien.errors import DatasetError
from mien.geometry import Crop, cells, face_frames, five_points
from mien.models.model import WEIGHTS, Model, shipped
from mien.recipes import detector, eye, face, judged_eyes, portrait
from mien.recipes.detector_loss import IGNORED, assign
from mien.recipes.retrain import NETWORKS, retrain
from mien.recipes.scenes import TILE, Scene, draw_tile
from mien.training import augment
from mien.training.faces import LabelledFaces, Variation, draw_view
from mien.training.tensors import load_weights, run_in_chunks

ROUNDED = pytest.mark.xfail(
    strict=True, raises=AssertionError, reason="float16 moves a logit of 0.37 by 1.3%"
)
HEAD = (150, 40, 300, 200)
FOUR_CROPS = [HEAD, (175, 65, 275, 175), (100, 0, 400, 320), (0, 300, 150, 460)]


@pytest.mark.parametrize(
    ("recipe", "boxes"),
    [
        (detector, [HEAD]),
        pytest.param(face, [HEAD], marks=ROUNDED),
        (face, FOUR_CROPS),
        (portrait, [HEAD]),
        (eye, [HEAD]),
    ],
)
def test_the_training_copy_is_the_shipped_network(recipe, boxes, astronaut):
    name, crop = recipe.CARD.method, recipe.CARD.crop or Crop(192, 128)
    network = load_weights(recipe.NETWORK(), WEIGHTS / f"{name}.safetensors")
    images = [astronaut.resize((crop.width, crop.height), box=box) for box in boxes]
    pixels = [as_rgbx(one) if recipe is detector else np.asarray(one)[None] for one in images]
    runs = list(map(shipped(name).run, pixels))
    assert shipped(name).card.crop == recipe.CARD.crop
    for output, values in zip(network.OUTPUTS, run_in_chunks(network, images), strict=True):
        exported = np.concatenate([run[output] for run in runs])
        # The detector's file is int8, and the others float16.
        tolerance = 0.05 if recipe is detector else 0.005
        assert abs(exported - values).mean() < tolerance * abs(values).mean()


@pytest.mark.parametrize("seed", range(8))
def test_landmarks_follow_a_view_through_jitter_and_mirroring(astronaut, seed):
    points = np.array(mien.analyze(astronaut).faces[0].landmarks)[None]
    faces = LabelledFaces(
        [np.asarray(astronaut)], face_frames(five_points(points)), {"landmarks": points}
    )
    variation = Variation(window=0, soften=0, occlude=0)
    view = draw_view(faces, 0, face.CROP, variation, np.random.default_rng(seed))
    found = shipped("face").run(np.asarray(view.image)[None])["landmarks"][0]
    assert abs(found - view.targets["landmarks"]).mean() < 0.015


def test_a_cover_hides_part_of_a_face_and_never_all():
    pixels = np.zeros((256, 256, 3), np.uint8)
    pixels[100:140, 60:90] = 255
    shown = []
    for seed in range(60):
        image = Image.fromarray(pixels)
        augment.cover(image, np.array([60.0, 100, 90, 140]), np.random.default_rng(seed))
        shown.append(np.asarray(image)[100:140, 60:90].mean() / 255)
    assert min(shown) > 0.3
    assert np.median(shown) < 0.85


def test_boxes_follow_a_tile_through_turning_and_mirroring(monkeypatch):
    # A cover or a mask would hide the bright square that shows where the face is.
    monkeypatch.setattr(augment, "cover", lambda *_: None)
    monkeypatch.setattr(augment, "paint_mask", lambda *_: None)
    pixels = np.zeros((600, 800, 3), np.uint8)
    pixels[280:320, 380:420] = 255
    shapes = np.array([[[380, 280], [420, 320], *[[400, 300]] * 5]], float)
    scenes, checked = [Scene(Image.fromarray(pixels), shapes, np.array([True]))], 0
    for seed in range(40):
        tile = draw_tile(scenes, scenes, [], np.random.default_rng(seed))
        brightness = np.asarray(tile.open().convert("L"))
        for left, top, right, bottom in tile.boxes[tile.sure]:
            x, y = int((left + right) / 2), int((top + bottom) / 2)
            if len(tile.sure) == 1 and 0 <= x < TILE and 0 <= y < TILE:
                checked += 1
                assert brightness[y, x] > 0.8 * brightness.max()
    assert checked > 15


def test_a_decoy_teaches_no_face(astronaut):
    decoy = Scene(
        astronaut,
        np.array([[[180, 60], [270, 175], *[[225, 120]] * 5]], float),
        np.array([True]),
        True,
    )
    assert not any(
        len(draw_tile([decoy], [decoy], [decoy], np.random.default_rng(seed)).sure)
        for seed in range(10)
    )


def test_every_face_gets_cells_and_a_doubtful_one_is_ignored():
    boxes = [[13, 13, 20, 20], [60, 30, 250, 240], [10, 100, 40, 140]]
    shapes = np.array([np.r_[box, np.zeros(10)].reshape(7, 2) for box in boxes])
    owners = assign(Scene("", shapes, np.array([True, True, False])))
    strides = cells(TILE, TILE)[:, 2]
    assert (set(strides[owners == 0]), set(strides[owners == 1])) == ({8}, {32})
    assert 2 not in owners
    assert IGNORED in owners


@pytest.fixture(scope="module")
def tiny_sets(sample, tmp_path_factory):
    """The sample data, with some of its pictures standing in as training pictures."""
    root = tmp_path_factory.mktemp("sets")
    for name in ("celeba", "ferplus", "utkface", "300w", "wider_face"):
        for path in (sample / name).rglob("*.*"):
            target = root / str(path.relative_to(sample)).replace("_val", "_train")
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
        pictures = sorted(path.name for path in (root / name).rglob("*.[jp][pn]g"))
        rows = [
            f"{picture},{('train', 'val')[n % 2]}"
            for n, picture in enumerate(pictures[:: len(pictures) // 40])
        ]
        (root / name / "split.csv").write_text("\n".join(["image,split", *rows]))
    return root


@pytest.mark.parametrize("name", [name for name in NETWORKS if name != "eye"])
def test_each_recipe_trains_calibrates_and_exports(name, tiny_sets, tmp_path):
    retrain(name, tiny_sets, tmp_path, minutes=0.02, learning_rate=1e-4)
    model = Model(tmp_path / f"{name}.onnx")
    assert model.digest != shipped(name).digest
    assert any(head.scale != (1.0,) for head in model.card.heads)
    assert 10 < len(model.card.picture_hashes()) < 200


def test_the_kept_share_is_that_of_the_starting_weights(tiny_sets, tmp_path, monkeypatch):
    monkeypatch.setattr("mien.recipes.retrain._export", lambda *_: None)

    def moved(keep):
        retrain("portrait", tiny_sets, tmp_path / "run", steps=3, learning_rate=0.3, keep=keep)
        path = (tmp_path / "run" / "portrait.safetensors").rename(tmp_path / "trained")
        after, before = (load_file(one) for one in (path, WEIGHTS / "portrait.safetensors"))
        return (after["age.weight"] - before["age.weight"]).float().norm().item()

    assert moved(0.75) / moved(0) == pytest.approx(0.25, abs=0.01)


def test_the_eye_recipe_learns_from_judged_eyes(tiny_sets, tmp_path, monkeypatch):
    with pytest.raises(DatasetError, match="judged eyes"):
        retrain("eye", tiny_sets, tmp_path, steps=2)
    pictures = sorted((tiny_sets / "celeba").rglob("*.jpg"))
    rows = [f"{path.relative_to(tiny_sets)},{n % 4 // 2}" for n, path in enumerate(pictures)]
    (labels := tmp_path / "eyes.csv").write_text("\n".join(["path,open", *rows]))
    monkeypatch.setattr(judged_eyes, "_LABELS", labels)
    retrain("eye", tiny_sets, tmp_path, steps=2)
    model = Model(tmp_path / "eye.onnx")
    assert model.digest != shipped("eye").digest
    assert model.card.heads[0].bias not in ((0.0,), shipped("eye").card.heads[0].bias)
