from itertools import permutations

from helpers import ASTRONAUT
from mien.media.finding import OUTPUT_MARKER, Finder


def create(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def search(root, *named):
    finder = Finder()
    paths = [path for name in named or ["."] for path in finder.expand(str(root / name))]
    return [path.removeprefix(f"{root}/") for path in paths], finder.passed_over


def test_a_folder_gives_its_pictures_in_order_and_counts_the_rest(tmp_path):
    pictures = ["B.JPG", "a/1.Heic", "a/no extension", "a/scan 2024.05.01", "c.png"]
    others = ["._B.JPG", "B.xmp", "c.XMP", "clip.THM", ".thumbnails/x.jpg"]
    for name in pictures + others:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(ASTRONAUT.read_bytes())
    (tmp_path / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    (tmp_path / "LICENSE").write_text("BMW")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    finder = Finder()
    assert list(finder.expand(str(tmp_path))) == [str(tmp_path / name) for name in pictures]
    assert finder.passed_over == {
        "._ metadata": 1,
        ".xmp": 2,
        ".thm": 1,
        "hidden folder": 1,
        "repeated folder": 1,
        ".ds_store": 1,
        "no extension": 1,
    }


def test_a_linked_folder_is_read_once_and_under_its_own_name(tmp_path):
    create(tmp_path, "2024/a.jpg", "trips/rome/b.jpg")
    (tmp_path / "latest").symlink_to("2024")
    (tmp_path / "best").symlink_to("trips/rome")
    assert search(tmp_path) == (["2024/a.jpg", "trips/rome/b.jpg"], {"repeated folder": 2})
    assert search(tmp_path, "2024", "latest") == (["2024/a.jpg"], {"repeated folder": 1})


def test_a_link_to_what_would_not_be_reached_is_followed_once(tmp_path):
    create(tmp_path, "disk/a.jpg", "photos/.store/b.jpg")
    for link, target in {"one": "../disk", "two": "../disk", "x": ".store"}.items():
        (tmp_path / "photos" / link).symlink_to(target)
    assert search(tmp_path, "photos") == (
        ["photos/one/a.jpg", "photos/x/b.jpg"],
        {"hidden folder": 1, "repeated folder": 1},
    )


def test_folders_that_link_to_each_other_give_each_picture_once(tmp_path):
    create(tmp_path, *(f"{name}/{name}.jpg" for name in "abcdefg"))
    for folder, other in permutations("abcdefg", 2):
        (tmp_path / folder / other).symlink_to(tmp_path / other)
    for named in (".", "d"):
        assert sorted(path[-5] for path in search(tmp_path, named)[0]) == list("abcdefg")


def test_system_folders_and_earlier_output_are_read_only_when_named(tmp_path):
    system = ["$RECYCLE.BIN/a.jpg", "$Recycle.Bin/a.jpg", "#recycle/a.jpg", "@eaDir/a.jpg"]
    create(tmp_path, "a.jpg", *system, "crops/a.jpg", "crops/b/c.jpg", f"crops/{OUTPUT_MARKER}")
    assert search(tmp_path) == (["a.jpg"], {"system folder": 4, "folder of earlier output": 1})
    assert search(tmp_path, "crops", "@eaDir") == (
        ["crops/a.jpg", "crops/b/c.jpg", "@eaDir/a.jpg"],
        {},
    )
