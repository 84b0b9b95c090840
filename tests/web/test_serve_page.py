"""The server's page, in a real browser."""

import base64
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect

import mien
from browsing import centre_in_picture
from filming import scene
from helpers import ASTRONAUT, FIRST_FORMAT, MARKUP, encoded
from mien.results.face import ANSWERS
from serving import serving

FRAMES = "**/page/frame?*"
BOXES = "#marks rect"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    model = shutil.copy(FIRST_FORMAT, tmp_path_factory.mktemp("models") / f"{MARKUP}.onnx")
    with serving("--model", model) as server:
        yield server


@pytest.fixture(autouse=True)
def opened(page, server):
    page.goto(server.url)


def upload(name="a.jpg", content=None):
    content = ASTRONAUT.read_bytes() if content is None else content
    return {"name": name, "mimeType": "image/jpeg", "buffer": content}


def camera_track(page):
    return page.evaluate_handle("document.querySelector('video').srcObject.getTracks()[0]")


def test_it_takes_photos_by_keyboard_and_names_stay_text(page, server, face):
    # Playwright begins to catch file dialogs some time after it is first asked to.
    page.on("filechooser", lambda chooser: None)
    page.reload()
    page.keyboard.press("Tab")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    chooser.value.set_files([upload(f"{MARKUP}.jpg"), upload("bad.jpg", b"hello")])
    expect(page.locator("#status")).to_have_text("1 face in 1 photo; 1 failed")
    expect(page.locator(BOXES)).to_have_count(1)
    for words in (f"{MARKUP}.jpg", "1 face", "happiness", "smiling", f"{MARKUP}."):
        assert words in page.inner_text("#viewer")
    assert "attractive" not in page.inner_text("#viewer")
    assert page.get_attribute("#marks path", "d").count("M") == 68
    centre = np.reshape(face.box, (2, 2)).mean(axis=0)
    assert centre_in_picture(page, BOXES, "#medium img") == pytest.approx(centre, abs=1)
    assert float(page.get_attribute(BOXES, "x")) == pytest.approx(face.box[0], abs=1)
    assert ANSWERS["age"].caption(face.age) in page.inner_text("#card")
    page.press("#photos [aria-current=true]", "ArrowRight")
    expect(page.locator("#notice")).to_contain_text("not a picture")
    assert all(url.startswith(server.url) for url in page.requests)
    assert page.locator("img[src=x]").count() == 0


def test_in_a_crowd_the_photo_stays_in_view_and_a_click_or_key_shows_a_face(page, astronaut):
    corners = [(10 + 125 * x, 10 + 150 * y) for x in range(5) for y in range(3)]
    crowd = encoded(scene(astronaut, *corners, size=(640, 480)))
    page.set_input_files("#files", upload(content=crowd))
    expect(page.locator(BOXES)).to_have_count(15)
    assert page.locator("#marks text").count() == 0
    box = page.locator(BOXES).nth(9).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert page.inner_text("#who") == "Face 10"
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#who") == "Face 11"
    assert page.locator(BOXES).nth(10).get_attribute("class") == "chosen"
    assert mien.analyze(page.locator("#portrait").screenshot()).faces
    page.click("summary")
    page.evaluate("scrollBy(0, 600)")
    expect(page.locator("#stage")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("kind", ["heic", "webp"])
def test_it_shows_the_picture_that_the_server_decoded(page, astronaut, kind):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    if kind == "heic":
        pillow_heif.from_pillow(astronaut).save(file)
    else:
        astronaut.rotate(90).save(file, "WEBP", exif=exif)
    page.set_input_files("#files", upload(f"a.{kind}", file.getvalue()))
    expect(page.locator(BOXES)).to_have_count(1)
    jpeg = base64.b64decode(page.get_attribute("#medium img", "src").partition(",")[2])
    assert abs(np.asarray(Image.open(io.BytesIO(jpeg)), int) - astronaut).mean() < 8


@pytest.mark.parametrize(
    "event",
    [
        'DragEvent("drop", {dataTransfer: data, bubbles: true})',
        'ClipboardEvent("paste", {clipboardData: data, bubbles: true})',
    ],
)
def test_a_dropped_or_pasted_photo_waits_for_a_busy_server(page, event):
    page.route("**/page/photo", lambda route: route.fulfill(status=503))
    give = """text => {
        const [data, bytes] = [new DataTransfer(), Uint8Array.from(text, one => one.charCodeAt(0))];
        data.items.add(new File([bytes], "given.jpg"));
        document.body.dispatchEvent(new EVENT);
    }"""
    page.evaluate(give.replace("EVENT", event), ASTRONAUT.read_bytes().decode("latin-1"))
    expect(page.locator("#notice")).to_contain_text("The server is busy")
    page.unroute("**/page/photo")
    expect(page.locator("#note")).to_have_text("1 face")
    assert page.inner_text("#name") == "given.jpg"


def test_a_dropped_folder_gives_results_to_retry_save_and_remove(page, tmp_path):
    (tmp_path / "trip" / "day").mkdir(parents=True)
    for name in ("a.JPG", "day/b.jpg", "._a.JPG", "notes.txt"):
        shutil.copy(ASTRONAUT, tmp_path / "trip" / name)
    page.route("**/page/photo", lambda route: route.abort(), times=1)
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path / "trip")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 99, "y": 200, "data": data})
    status = page.locator("#status")
    expect(status).to_have_text("1 face in 1 photo; 1 failed; passed over 1 other file")
    assert "cannot be reached" in page.inner_text("#notice")
    page.click("#retry")
    expect(status).to_contain_text("2 faces in 2 photos")
    with page.expect_download() as download:
        page.click("#save")
    lines = list(map(json.loads, Path(download.value.path()).read_text().splitlines()))
    assert [line["source"] for line in lines] == ["trip/a.JPG", "trip/day/b.jpg"]
    expected = mien.analyze(ASTRONAUT)
    assert list(lines[0]) == list(expected.to_dict())
    assert mien.Result.from_dict(lines[0]).faces[0].age == expected.faces[0].age
    page.click("#remove")
    expect(page.locator("#name")).to_have_text("trip/day/b.jpg")
    page.click("#clear")
    expect(page.locator("#viewer")).to_be_hidden()


def test_people_on_the_webcam_keep_their_numbers_until_it_is_turned_off(page):
    page.press("#webcam", "Enter")
    largest, sides = set(), set()
    for _ in range(100):
        with page.expect_response(FRAMES) as response:
            pass
        faces = response.value.json()["faces"]
        largest.add(faces[0]["track"])
        sides |= {(face["track"], face["box"][0] < 160) for face in faces}
        if len(largest) == 2:
            break
    assert (largest, len(sides)) == ({1, 2}, 2)
    expect(page.locator("#faces span")).to_have_text(["1", "2"])
    expect(page.locator("#card")).to_contain_text("happiness")
    track = camera_track(page)
    page.get_by_role("button", name="Turn off the webcam").press("Enter")
    expect(page.locator("#viewer")).to_be_hidden()
    assert track.evaluate("track => track.readyState") == "ended"


def test_the_page_stays_put_when_faces_leave_and_a_photo_ends_the_filming(page):
    page.click("#webcam")
    page.click("summary:has-text('attributes')")
    page.evaluate("scrollTo(0, 900)")
    page.route(FRAMES, lambda route: route.fulfill(json={"width": 9, "height": 9, "faces": []}))
    expect(page.locator("#note")).to_have_text("No face")
    assert page.evaluate("[Math.round(scrollY / 50), document.activeElement.tagName]") == [
        18,
        "SUMMARY",
    ]
    track = camera_track(page)
    page.set_input_files("#files", upload())
    expect(page.locator("#note")).to_have_text("1 face")
    assert track.evaluate("track => track.readyState") == "ended"


def test_stale_marks_go_and_an_old_failure_stops_no_new_camera(page):
    held = []
    page.click("#webcam")
    expect(page.locator(BOXES)).to_have_count(2)
    page.route(FRAMES, lambda route: held.append(route), times=1)
    while not held:
        page.wait_for_timeout(50)
    expect(page.locator("#notice")).to_contain_text("The server is busy")
    assert page.locator(BOXES).count() == 0
    assert "%" not in page.inner_text("#viewer")
    for _ in ("off", "on"):
        page.click("#webcam")
    expect(page.locator(BOXES)).to_have_count(2)
    held[0].abort()
    page.route(FRAMES, lambda route: route.fulfill(status=503), times=1)
    expect(page.locator("#notice")).to_contain_text("The server is busy")
    expect(page.locator(BOXES)).to_have_count(2)
    page.route(FRAMES, lambda route: route.abort())
    expect(page.locator("#status")).to_have_text("The webcam is off: the server cannot be reached")
