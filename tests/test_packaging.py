import json
import subprocess
import sys
import zipfile

from helpers import ASTRONAUT, ROOT


def test_the_wheel_is_small_and_whole(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 30_000_000
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
        endings = [name.rpartition(".")[2] for name in archive.namelist()]
    assert [endings.count(ending) for ending in ("onnx", "safetensors")] == [4, 4]
    assets = [path for path in (ROOT / "src").rglob("*") if path.suffix in (".css", ".html", ".js")]
    assert all((tmp_path / path.relative_to(ROOT / "src")).exists() for path in assets)
    # `-m` prefers the unpacked copy in the current folder to the installed one.
    command = [sys.executable, "-m", "mien", "analyze", ASTRONAUT]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path))["faces"]


def test_one_photo_imports_only_what_it_needs():
    command = [sys.executable, "-X", "importtime", "-m", "mien", "analyze", ASTRONAUT]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "onnxruntime" in imported
    unneeded = {
        "av",
        "distributed",
        "fastapi",
        "pyarrow",
        "rich",
        "PIL.ImageDraw",
        "mien.web.page",
    }
    assert not imported & unneeded
