import copy
import shutil

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch import nn

import mien
from mien.analysis.detector import as_rgbx
from mien.geometry import Crop, cells, face_frames, five_points
from mien.models.model import WEIGHTS, Model, shipped
from mien.recipes import age_teacher, detector, expression_and_age, face, portrait
from mien.recipes.detector_loss import IGNORED, assign
from mien.recipes.retrain import RECIPES, retrain
from mien.recipes.scenes import TILE, Scene, draw_tile
from mien.recipes.workspace import Workspace
from mien.training import augment
from mien.training.depthwise import DepthwiseConv
from mien.training.faces import LabelledFaces, Variation, draw_view
from mien.training.loop import HELD_OUT_LOSS, Schedule, Task, fit
from mien.training.muon import Muon
from mien.training.tensors import load_weights, run_in_chunks


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("shape", [(12, 40), (40, 12)])
def test_muon_steps_as_pytorchs_does(monkeypatch, shape, bfloat16):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: bfloat16)
    start, *gradients = torch.randn(5, *shape, generator=torch.Generator().manual_seed(0))
    ours, theirs = start.clone(), start.clone()
    optimisers = (
        Muon([ours], 0.1),
        torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    )
    for gradient in gradients:
        for matrix, optimiser in zip((ours, theirs), optimisers, strict=True):
            matrix.grad, optimiser.param_groups[0]["lr"] = gradient.clone(), 0.1
            optimiser.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()


@pytest.mark.parametrize("kernel", [3, 5])
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("size", [(3, 3), (8, 7)])
def test_the_quick_depthwise_gradient_is_pytorchs(kernel, stride, size):
    torch.manual_seed(0)
    layer, features = DepthwiseConv(8, kernel, stride), torch.randn(2, 8, *size, requires_grad=True)
    quick, plain = (
        torch.autograd.grad(layer.train(mode)(features).square().sum(), [features, layer.weight])
        for mode in (True, False)
    )
    torch.testing.assert_close(quick, plain, atol=1e-4, rtol=1e-4)


def small_network():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(4, 8, 3, bias=False), nn.BatchNorm2d(8), nn.Dropout(0.1), nn.Conv2d(8, 1, 3)
    )


def draw(random):
    return {"inputs": random.standard_normal((16, 4, 5, 5), np.float32)}


def losses(network, batch):
    inputs = torch.as_tensor(batch["inputs"])
    return {"error": (network(inputs).float().flatten() - inputs[:, 0, 2, 2]).square().mean()}


TASK = Task(draw, losses)


@pytest.mark.parametrize(
    ("optimiser", "decay"), [("muon", "linear"), ("adam", "plateau"), ("sgd", "constant")]
)
def test_a_resumed_run_equals_an_unbroken_one(optimiser, decay, tmp_path):
    schedule = Schedule(100, None, 0.02, 0.001, optimiser=optimiser, decay=decay, momentum=0.9)
    unbroken, steps = fit(small_network(), TASK, schedule), iter(range(55))
    assert losses(unbroken, draw(np.random.default_rng(1)))["error"] < 0.1

    def interrupted(network, batch):
        next(steps)
        return losses(network, batch)

    with pytest.raises(StopIteration):
        fit(small_network(), Task(draw, interrupted), schedule, checkpoint=tmp_path / "run")
    with pytest.raises(mien.UsageError, match="other settings"):
        fit(small_network(), TASK, Schedule(steps=99), checkpoint=tmp_path / "run")
    resumed = fit(small_network(), TASK, schedule, checkpoint=tmp_path / "run")
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)


def test_workers_draw_what_the_process_itself_would():
    alone, helped = (fit(small_network(), TASK, Schedule(steps=20), workers=n) for n in (0, 2))
    torch.testing.assert_close(alone.state_dict(), helped.state_dict(), atol=0, rtol=0)


def test_the_rate_is_cut_tenfold_on_a_plateau():
    seen = []

    def flat(network, batch):
        seen.append(network.bias.item())
        return {"loss": 1000 + network.bias.sum()}

    schedule = Schedule(30, None, 0.1, checks=3, optimiser="adam", decay="plateau")
    fit(nn.Linear(1, 1), Task(draw, flat), schedule)
    assert -np.diff(seen) == pytest.approx([0.1] * 20 + [0.01] * 9, rel=0.01)


def test_early_stopping_gives_the_best_network():
    seen = []

    def validate(network):
        seen.append(copy.deepcopy(network.state_dict()))
        return {HELD_OUT_LOSS: abs(len(seen) - 3)}

    best = fit(small_network(), Task(draw, losses, validate), Schedule(steps=100, patience=2))
    assert len(seen) == 5
    torch.testing.assert_close(best.state_dict(), seen[2])


@pytest.mark.parametrize("recipe", [detector, face, portrait])
def test_the_training_copy_is_the_shipped_network(recipe, astronaut):
    name, crop = recipe.CARD.method, recipe.CARD.crop or Crop(192, 128)
    network = load_weights(recipe.NETWORK(), WEIGHTS / f"{name}.safetensors")
    image = astronaut.resize((crop.width, crop.height), box=(150, 40, 300, 200))
    exported = shipped(name).run(as_rgbx(image) if recipe is detector else np.asarray(image)[None])
    assert shipped(name).card.crop == recipe.CARD.crop
    for output, values in zip(network.OUTPUTS, run_in_chunks(network, [image]), strict=True):
        # The detector's file is int8, and the others float16.
        tolerance = 0.05 if recipe is detector else 0.005
        assert abs(exported[output] - values).mean() < tolerance * max(abs(values).mean(), 1)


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
    # A cover would hide the bright square that shows where the face is.
    monkeypatch.setattr(augment, "cover", lambda *_: None)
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


@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_trains_calibrates_and_exports(name, tiny_sets, tmp_path):
    retrain(name, tiny_sets, tmp_path, minutes=0.02, learning_rate=1e-4)
    model = Model(tmp_path / f"{name}.onnx")
    assert model.digest != shipped(name).digest
    assert any(head.scale != (1.0,) for head in model.card.heads)
    assert 10 < len(model.card.picture_hashes()) < 200


def test_an_age_teacher_is_trained_and_then_teaches(tiny_sets, tmp_path, monkeypatch):
    create = timm.create_model

    def tiny(name, pretrained, **options):
        small = {"embed_dim": 24, "depth": 4} if name == age_teacher.BACKBONE else {}
        return create(name, False, **small, **options)

    def taught_age(recipe):
        task = recipe.task(Workspace(tiny_sets, tmp_path), recipe.NETWORK().eval())
        return task.draw(np.random.default_rng(0)).get("taught age")

    monkeypatch.setattr(timm, "create_model", tiny)
    assert taught_age(face) is None
    retrain(age_teacher.NAME, tiny_sets, tmp_path, steps=2)
    assert [path.name for path in tmp_path.glob("*.*")] == ["age-teacher.safetensors"]
    # Every set but FER+ has its answers.
    assert [np.isnan(taught_age(recipe)[:, 0]).sum() for recipe in (face, portrait)] == [30, 21]


def test_an_age_teacher_outweighs_a_network_and_softens_a_label():
    def bell(years):
        return -0.5 * ((torch.arange(101.0) - years) / 2) ** 2

    unknown = torch.full((101,), torch.nan)
    batch = {
        "age": torch.stack([unknown, unknown, bell(40).softmax(dim=0)]),
        "taught age": torch.stack([unknown, bell(30), bell(30)]),
        "young": torch.full((3, 1), torch.nan),
        "expression": torch.full((3, 8), torch.nan),
    }
    targets = expression_and_age.taught_targets(batch, torch.zeros(3, 8), bell(20).expand(3, -1))
    assert (targets["age"] @ torch.arange(101.0)).tolist() == pytest.approx(
        [20, 27, 32.2], abs=0.01
    )
