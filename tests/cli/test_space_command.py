import os
import re
from functools import partial

import numpy as np
import pytest
from PIL import Image

from helpers import ASTRONAUT, ROOT, read_csv
from mien.space import load


@pytest.fixture
def space(run, tmp_path):
    """Runs `mien space` where PyTorch is not installed."""
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    return partial(run, "space", PYTHONPATH=f"{tmp_path}/bare{os.pathsep}{ROOT}/src")


def test_from_class_folders_to_pictures(space, masks, tmp_path):
    def size(name):
        return Image.open(tmp_path / name).size

    space("fit", masks / "photos", "-o", "a.space", "--size", 64, "--appearance", 20, "--cropped")
    assert len(load(tmp_path / "a.space").centre_) == 30
    (errors,) = space("reconstruct", "a.space", ASTRONAUT, "-o", "r.png").lines
    assert errors["faces"] == 1
    assert 0 < errors["pixel_error"] < 0.02
    space(
        "edit", "a.space", ASTRONAUT, "-o", "e.png", "--label", "mask", "--amount", 0, "--amount", 1
    )
    before, after = np.split(np.asarray(Image.open(tmp_path / "e.png"), int)[-64:], 2, axis=1)
    # The masks are of any colour, and so on average less red than skin.
    reddening = (after - before)[:, 20:44] @ [1, 0, -1]
    assert reddening[40:55].mean() < reddening[10:20].mean() - 20
    (found,) = space("discriminate", "a.space", masks / "others", "-o", "d.png", "--cropped").lines
    assert (found["faces"], found["majority_baseline"]) == (40, 0.5)
    assert found["accuracy_appearance"]["value"] > found["majority_baseline"]
    assert min(size("d.png")) > 500
    space("average", masks / "others", "--class", "no_mask", "-o", "m.png", "--size", 96)
    assert size("m.png") == (96, 96)


def test_twenty_eigenfaces_tell_four_masks_in_five(space, masks):
    space("fit", masks / "photos", "-o", "a.space", "--size", 64, "--appearance", 20, "--cropped")
    (found,) = space("discriminate", "a.space", masks / "others", "-o", "d.png", "--cropped").lines
    assert found["accuracy_appearance"]["value"] > 0.8


def test_a_stored_autoencoder_needs_no_pytorch(space, tmp_path):
    stored = ROOT / "tests" / "fixtures" / "format_1.space"
    space("sample", stored, "-o", "s.png")
    assert Image.open(tmp_path / "s.png").size == (320, 64)
    space("traverse", stored, "-o", "t.png")
    assert Image.open(tmp_path / "t.png").height // 32 == 5
    assert "--overwrite" in space("sample", stored, "-o", "t.png", status=2).stderr


def test_fit_refuses_before_the_work_and_reports_faulty_photos(space, astronaut, tmp_path):
    (tmp_path / "few").mkdir()
    for angle in range(4):
        astronaut.rotate(3 * angle).save(tmp_path / f"few/{angle}.jpg")
    (tmp_path / "few/broken.jpg").write_text("text")
    fit = partial(space, "fit", "few", "-o", "a.space")
    assert "need at least 51 faces, and there are only 5" in fit(status=2).stderr
    fit = partial(fit, "--shape", 2, "--appearance", 2)
    assert '".[train]"' in fit("--autoencoder", status=2).stderr
    assert not (tmp_path / "a.space").exists()
    assert "left out few/broken.jpg" in fit("--grey", status=1).stderr
    assert load(tmp_path / "a.space").sample().pictures.shape == (1, 128, 128)


def test_a_morph_replaces_only_its_own_files(space, astronaut, tmp_path):
    astronaut.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / "b.png")
    morph = partial(space, "morph", ASTRONAUT, "b.png", "-o", "out", "--size", 96, "--steps")
    morph(5)
    assert Image.open(tmp_path / "out/morph.gif").n_frames == 5
    (tmp_path / "out/notes.txt").write_text("mine")
    assert "--overwrite" in morph(2, status=2).stderr
    morph(2, "--overwrite", "--oval", "--shape-only", "--grey", "--match-luminance")
    first, last = read_csv(tmp_path / "out/morph.csv")
    assert list(last.values())[:4] == ["morph_001.png", "1.0", "1.0", "0.0"]
    assert float(first["luminance"]) == pytest.approx(float(last["luminance"]), abs=0.05)
    assert Image.open(tmp_path / "out" / last["file"]).mode == "L"
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "morph.csv", "morph.gif", "morph_000.png", "morph_001.png", "notes.txt"
    ]  # fmt: skip


def test_the_quick_reproduction(run, sample, tmp_path):
    run("reproduce", "face-space", "--data", sample, "-o", "out", "--quick")
    page = (tmp_path / "out/index.html").read_text()
    figures = " ".join(re.findall(r'<img alt="Fig. ([-\w]+)', page))
    assert figures == "1-1-1 1-1-2 1-1-3 1-2-1 1-2-2 1-3-1 1-3-2 1-3-3 2-1 2-2a 2-2b 3-1 3-2"
    for title in ("Error against components", "Autoencoders beside PCA", "Fisher accuracy"):
        assert re.search(f"<h2>{title}</h2><p>(How far|The share)", page)
    curves = read_csv(tmp_path / "out/error-against-components.csv")
    for column in ("pixel error", "shape error", "pixel error, aligned"):
        errors = [float(row[column]) for row in curves]
        assert errors == sorted(errors, reverse=True)
        assert 0 < 2 * errors[-1] < errors[0]
    models = read_csv(tmp_path / "out/autoencoders-beside-pca.csv")
    assert [row[""] for row in models[:3]] == ["colour PCA", "autoencoder", "dropout 0.8"]
    assert all(0 < float(row["appearance, test"]) < 0.004 for row in models)
