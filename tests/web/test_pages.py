"""The gallery and the server's page, in a real browser."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import mien
from filming import film, scene
from helpers import ASTRONAUT, FIRST_FORMAT, encoded
from mien.media.picture import Picture
from mien.web import gallery
from mien.web.thumbnails import thumbnails
from serving import serving

MARKUP = "<img src=x onerror=alert(1)><!--<script>"
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser(tmp_path_factory, astronaut):
    webcam = tmp_path_factory.mktemp("webcam") / "webcam.mjpeg"
    webcam.write_bytes(encoded(astronaut) * 5)
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={webcam}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser):
    """On a phone's screen. `.requests` is what it asked for, and no script of it may fail."""
    page, faults = browser.new_page(viewport=PHONE), []
    page.requests = []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.dismiss() or dialog))
    expect.set_options(timeout=20_000)
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert not faults
    page.close()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    model = shutil.copy(FIRST_FORMAT, tmp_path_factory.mktemp("models") / f"{MARKUP}.onnx")
    with serving("--model", model) as server:
        yield server


def exported(page):
    with page.expect_download() as download:
        page.click("#export")
    return [os.fsdecode(line) for line in Path(download.value.path()).read_bytes().splitlines()]


def shown(page):
    return page.eval_on_selector_all("#faces a", "all => all.map(link => link.title)")


def write_gallery(path, astronaut, face, count):
    """Face `n` is `n` years old, and the odd ones wear glasses."""
    with Picture(astronaut) as picture:
        small = thumbnails(picture, [face])

    def entry(n):
        attributes = mien.Probabilities(face.attributes | {"eyeglasses": n % 2})
        changed = replace(face, age=mien.Age(years=n, low=n, high=n), attributes=attributes)
        return mien.Result(f"photos/{n}.jpg", 512, 512, faces=(changed,)), small

    return gallery.write_gallery(map(entry, range(count)), "faces", path)


def test_a_gallery_shows_pictures_and_tracks_and_names_stay_text(run, page, tmp_path, astronaut):
    names = [f"in/{MARKUP}<", os.fsdecode(b"in/caf\xe9 #1?%20.jpg"), "in/two\nlines.jpg"]
    names[0] += "/script>.jpg"
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        shutil.copy(ASTRONAUT, tmp_path / name)
    (tmp_path / "in" / f"{MARKUP}.png").touch()
    film(tmp_path / "in" / "z.mp4", [scene(astronaut, (9, 9), (200, 99))] * 12, rate=2)
    shutil.copy(FIRST_FORMAT, tmp_path / f"{MARKUP}.onnx")
    call = ["analyze", "in", "-o", "out/faces.html", "--model", f"{MARKUP}.onnx"]
    run(*call, status=1)
    first = (tmp_path / "out" / "faces.html").read_bytes()
    run(*call, "--resume", status=1)
    assert (tmp_path / "out" / "faces.html").read_bytes() == first

    page.goto((tmp_path / "out" / "faces.html").as_uri())
    assert page.requests == [page.url]
    widths = page.eval_on_selector_all("#faces img", "all => all.map(i => i.naturalWidth)")
    assert widths == [112] * (3 + 2 * 4)
    links = page.eval_on_selector_all("#faces a", "all => all.map(link => link.href)")
    targets = [os.fsdecode(unquote_to_bytes(urlsplit(link).path)) for link in links]
    assert targets == [str(tmp_path / name) for name in [*names, *["in/z.mp4"] * 8]]
    assert links[6].endswith("#t=5.5")
    assert page.locator("#tracks svg").count() == 2
    happiness = page.locator("#tracks path:has-text('happiness')").first.get_attribute("d")
    assert happiness.count("L") == 11
    assert f"{MARKUP}.png: the file is empty" in page.text_content("#errors")
    assert "50,000 faces" in page.inner_text("footer")
    assert exported(page) == [*names[:2], "in/z.mp4"]
    assert "leaves out 1 path with a line break" in page.inner_text("#count")

    label = page.locator("#filter option").last.text_content()
    assert label.startswith(f"{MARKUP}.")
    page.select_option("#sort", label=label)
    page.fill("#search", "ONERROR")
    page.click("#faces button")
    assert names[0] in page.inner_text("dialog")
    assert label in page.inner_text("dialog")
    assert page.locator("img[src=x]").count() == 0


def test_a_gallery_filters_sorts_and_exports_by_keyboard(page, tmp_path, astronaut, face):
    write_gallery(tmp_path / "faces.html", astronaut, face, 300)
    page.goto((tmp_path / "faces.html").as_uri())
    page.click("text=Next >> visible=true")
    assert shown(page)[0] == "photos/120.jpg"
    page.focus("#filter")
    page.keyboard.type("eyeglasses")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#count") == "150 of 300 faces"
    page.select_option("#filter", label="age")
    page.click("#add")
    page.keyboard.type("200")
    page.keyboard.press("Tab")
    page.keyboard.type("205")
    page.select_option("#sort", label="age")
    assert shown(page) == [f"photos/{n}.jpg" for n in (205, 203, 201)]
    page.get_by_label("Select photos/203.jpg").press("Space")
    page.select_option("#order", "up")
    assert exported(page) == ["photos/201.jpg", "photos/205.jpg"]
    page.get_by_label("Remove the filter eyeglasses").press("Enter")
    assert len(shown(page)) == 6
    page.click("#none")
    assert page.is_disabled("#export")


@pytest.mark.parametrize(("count", "left_out"), [(0, 0), (7, 2)])
def test_a_gallery_may_be_empty_or_full(
    page, tmp_path, astronaut, face, monkeypatch, count, left_out
):
    monkeypatch.setattr(gallery, "MAX_FACES", 5)
    assert write_gallery(tmp_path / "faces.html", astronaut, face, count) == left_out
    page.goto((tmp_path / "faces.html").as_uri())
    assert len(shown(page)) == count - left_out
    assert page.is_visible("text=only the first of 7 faces") == bool(left_out)


def test_a_gallery_offers_only_the_answers_that_were_asked_for(run, page, tmp_path, astronaut):
    film(tmp_path / "a.mp4", [scene(astronaut, (9, 9))] * 2)
    run("analyze", ASTRONAUT, "a.mp4", "--answers", "sex", "-o", "faces.html")
    page.goto((tmp_path / "faces.html").as_uri())
    assert page.locator("#filter option").all_text_contents() == ["size", "score", "female"]
    assert len(shown(page)) == 2
    assert page.is_hidden("#videos")
    page.click("#faces button")
    assert page.locator("dialog .meter span").all_text_contents() == ["female", "male"]


def test_a_drawn_video_plays(run, page, tmp_path, astronaut):
    images = [scene(astronaut, (9, 9), size=(322, 242))] * 4
    film(tmp_path / "a.mpg", images, sound=0.2)
    run("analyze", "a.mpg", "--draw", "drawn")
    page.goto(next((tmp_path / "drawn").glob("*.mp4")).as_uri())
    play = """video => new Promise((resolve, reject) => {
        Object.assign(video, {muted: true, onended: () => resolve(video.videoWidth)});
        video.play().catch(reject);
    })"""
    assert page.eval_on_selector("video", play) == 512


def test_the_page_takes_photos_by_keyboard_and_by_dropping(page, server, face):
    # Playwright begins to catch file dialogs some time after it is first asked to.
    page.on("filechooser", lambda chooser: None)
    page.goto(server.url)
    page.keyboard.press("Tab")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    photo = {"name": f"{MARKUP}.jpg", "mimeType": "image/jpeg", "buffer": ASTRONAUT.read_bytes()}
    chooser.value.set_files([photo, photo | {"name": "bad.jpg", "buffer": b"hello"}])
    expect(page.locator(".result .error")).to_contain_text("not a picture")
    result = page.locator(".result").first
    for words in (f"{MARKUP}.jpg", "1 face", "happiness", "smiling", f"{MARKUP}."):
        assert words in result.inner_text()
    assert "attractive" not in result.inner_text()
    assert result.locator("path").get_attribute("d").count("M") == 68
    picture, box = (result.locator(part).bounding_box() for part in ("img", "rect"))
    left = (box["x"] - picture["x"]) * 512 / picture["width"]
    assert left == pytest.approx(face.box[0], abs=3)

    drop = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(JSON.parse(bytes))], "dropped.jpg"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.evaluate(drop, json.dumps(list(photo["buffer"])))
    expect(page.locator("#status")).to_have_text("dropped.jpg: 1 face")
    assert all(url.removeprefix("blob:").startswith(server.url) for url in page.requests)
    assert page.locator("img[src=x]").count() == 0


def test_the_webcam_is_described_until_it_is_turned_off(page, server):
    page.goto(server.url)
    page.press("#webcam", "Enter")
    expect(page.locator(".result")).to_contain_text("happiness")
    track = page.evaluate_handle("document.querySelector('video').srcObject.getTracks()[0]")
    page.get_by_role("button", name="Turn off the webcam").press("Enter")
    expect(page.locator(".result")).to_have_count(0)
    assert track.evaluate("track => track.readyState") == "ended"
