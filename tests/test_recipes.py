import re
import shutil
import subprocess
import sys

from PIL import Image, ImageOps

from filming import film, scene
from helpers import ASTRONAUT, ROOT, read_csv


def test_the_recipes_run(tmp_path, monkeypatch, astronaut):
    (tmp_path / "photos" / "day").mkdir(parents=True)
    shutil.copy(ASTRONAUT, tmp_path / "photos" / "day" / "ana.jpg")
    scene(astronaut, (9, 9), (200, 99)).save(tmp_path / "photos" / "pair.jpg")
    scene(astronaut).save(tmp_path / "photos" / "room.jpg")
    film(tmp_path / "talk.mp4", [scene(astronaut, (9, 9))] * 8, rate=5)
    shutil.copy(ASTRONAUT, tmp_path / "ana.jpg")
    ImageOps.mirror(astronaut).point(lambda level: level * 0.7).save(tmp_path / "ben.jpg")
    monkeypatch.chdir(tmp_path)
    names = {}
    page = (ROOT / "docs" / "recipes.md").read_text()
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
        if language == "python":
            exec(code, names)
        else:
            script = f'mien() {{ "$0" -m mien "$@"; }}\n{code}'
            subprocess.run(["sh", "-ec", script, sys.executable], check=True)

    assert (tmp_path / "shared" / "photos" / "day" / "ana.jpg").exists()
    assert (tmp_path / "keepers" / "day" / "ana.jpg").exists()
    assert "photos/day/ana.jpg\n" in (tmp_path / "portraits.txt").read_text()
    assert (tmp_path / "groups.txt").read_text() == "photos/pair.jpg\n"
    assert Image.open("photos/pair.jpg").info["xmp"].count(b">Face<") == 2
    assert [Image.open(row["crop"]).size for row in read_csv("crops.csv")] == [(112, 112)] * 3
    assert len(names["coco"].anns) == 3
    assert list(names["seconds"].index) == [(1, 0), (1, 1)]
    luminances = [float(row["luminance"]) for row in read_csv("continuum/morph.csv")]
    assert len(luminances) == 5
    assert max(luminances) - min(luminances) < 0.5
