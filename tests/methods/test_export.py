"""The C header, compiled and held to Python's decisions."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from helpers import FIRST_FORMAT
from mien.datasets import Label, read_dataset
from mien.methods import PixelBoost
from mien.methods.pixel_boost.header import c_header, c_string

STRICT = ["-std=c99", "-O2", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
DECIDE = """
uint8_t face[MODEL_SIDE * MODEL_SIDE];
while (fread(face, sizeof face, 1, stdin))
    for (int label = 0; label < MODEL_LABELS; label++)
        printf("%s\\n", model_answer_name(label, model_predict(face, label)));
"""


@pytest.fixture
def run_c(tmp_path):
    """The output of a `main` with this body, which includes every header in the test's folder."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")

    def run_c(body, data=b""):
        includes = "".join(f'#include "{path.name}"\n' for path in tmp_path.glob("*.h"))
        source = f"{includes}#include <stdio.h>\nint main(void) {{ {body} return 0; }}\n"
        (tmp_path / "main.c").write_text(source)
        subprocess.run(["cc", *STRICT, "main.c", "-o", "main"], cwd=tmp_path, check=True)
        return subprocess.check_output([tmp_path / "main"], input=data).decode()

    return run_c


def noise(count, seed=0):
    return np.random.default_rng(seed).integers(256, size=(count, 20, 20), dtype=np.uint8)


def test_c_decides_as_python_does_for_every_sample_face(sample, run, run_c, tmp_path):
    celeba, method = read_dataset(sample / "celeba"), PixelBoost(candidates=500, cropped=True)
    faces, male = method.crops(celeba.paths), celeba.labels["male"].values == 1
    classes = np.where(male, "male", "female")
    method.fit(faces[:400], classes[:400]).calibrate(faces[400:], classes[400:])
    assert method.score(faces[400:], classes[400:]) > 0.8
    method.save(tmp_path / "sex.onnx", celeba)
    stages = list(method.staged_predict(faces))

    run("export", "sex.onnx", "--c", "model.h", "--pairs", "pairs.png")
    assert run_c(DECIDE, faces.tobytes()).split() == method.predict(faces).tolist()
    assert run_c("puts(MODEL_TERMS);") == "CelebA: non-commercial research\n"
    assert Image.open(tmp_path / "pairs.png").tobytes() == method.draw_pairs().tobytes()

    run("export", "sex.onnx", "--c", "model.h", "--comparisons", 7, "--overwrite")
    assert run_c(DECIDE, faces.tobytes()).split() == stages[6].tolist() != stages[-1].tolist()


@pytest.mark.parametrize("comparisons", [1, 2, 150])
def test_several_labels_and_classes(comparisons, run_c, tmp_path):
    faces, others = noise(300), noise(2000, seed=1)
    labels = {
        "level": Label("classes", np.eye(4)[faces[:, 0, 0] // 64], ("a", "b", "c", "d")),
        "rare": Label("yes_no", (faces[:, 5, 5] > 200).astype(float)),
        "side": Label("classes", np.eye(2)[faces[:, 9, 9] // 128], ("dark", "light")),
    }
    model = PixelBoost(comparisons, 300).fit(faces, labels)
    (tmp_path / "model.h").write_text(c_header(model))
    predicted = model.predict(others)
    expected = np.c_[
        predicted["level"], np.where(predicted["rare"], "yes", "no"), predicted["side"]
    ]
    assert run_c(DECIDE, others.tobytes()).split() == expected.ravel().tolist()


def test_a_tie_is_yes_as_in_the_text(run_c, tmp_path):
    blank = np.zeros((2, 20, 20), np.uint8)
    model = PixelBoost(3, 10).fit(blank, {"any": Label("yes_no", np.array([0.0, 1.0]))})
    (tmp_path / "model.h").write_text(c_header(model))
    assert model.committees_[0].scores(blank).tolist() == [[0], [0]]
    assert model.predict(blank)["any"].all()
    assert run_c(DECIDE, blank.tobytes()).split() == ["yes", "yes"]


def test_names_stay_text_and_models_share_a_program(run_c, tmp_path):
    names = ('a "quote" \\', "*/ x /* y // z", "two\nlines??/", "größe 笑\t1", "%s $name")
    faces = noise(50)
    labels = {names[0]: Label("classes", np.eye(5)[np.arange(50) % 5], names)}
    model = PixelBoost(2, 10).fit(faces, labels)
    (tmp_path / "a.h").write_text(c_header(model, "2 Größen-v1"), encoding="ascii")
    (tmp_path / "b.h").write_text(c_header(model, "笑"), encoding="ascii")
    body = """
    puts(model_2_gr_en_v1_label_name(0));
    for (int answer = 0; answer < model_answers(0); answer++)
        puts(model_answer_name(0, answer));
    """
    assert run_c(body) == "".join(f"{name}\n" for name in (names[0], *names))


@given(st.text())
def test_any_text_survives_as_a_literal(text):
    literal = c_string(text)
    assert re.fullmatch(r'"([^"\\?*/\n]|\\[0-7]{3})*"', literal)
    assert literal[1:-1].encode("ascii").decode("unicode_escape").encode("latin-1") == text.encode()


def test_the_header_has_integers_only_and_makes_the_same_grey(run_c, tmp_path):
    header = c_header(PixelBoost(20, 10).fit(noise(20), [0, 1] * 10))
    code = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
    assert not re.search(r"float|double|alloc|\d\.|\.\d", code)
    assert re.findall("#include (.*)", code) == ["<stdint.h>"]
    (tmp_path / "model.h").write_text(header)
    colours = Image.frombytes("RGB", (100, 100), noise(75).tobytes())
    body = (
        'uint8_t c[3]; while (fread(c, 3, 1, stdin)) printf("%d ", model_grey(c[0], c[1], c[2]));'
    )
    assert bytes(map(int, run_c(body, colours.tobytes()).split())) == colours.convert("L").tobytes()


def test_refusals_leave_files_alone(run, tmp_path):
    PixelBoost(5, 10).fit(noise(20), [0, 1] * 10).save(tmp_path / "m.onnx")
    (tmp_path / "mine.h").write_text("mine")
    for arguments, cause in (
        (["m.onnx"], "--c OUT.h"),
        (["m.onnx", "--c", "mine.h"], "--overwrite"),
        (["m.onnx", "--c", "m.onnx", "--overwrite"], "ends in .h"),
        (["m.onnx", "--c", "mine.h", "--overwrite", "--comparisons", 6], "from 1 to 5"),
        ([FIRST_FORMAT, "--c", "new.h"], "--method pixel-boost"),
    ):
        assert cause in run("export", *arguments, status=2).stderr
    assert (tmp_path / "mine.h").read_text() == "mine"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.onnx", "mine.h"]
