import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

import mien
from filming import HEAD, backdrop
from helpers import encoded
from mien.media.picture import Picture
from mien.web import gallery
from mien.web.thumbnails import TrackThumbnails, thumbnails

PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser(tmp_path_factory, astronaut):
    """Its webcam shows two people, who take turns to be the larger."""
    webcam, frames = tmp_path_factory.mktemp("webcam") / "webcam.mjpeg", []
    for widths in ((100, 120), (120, 100)):
        image = backdrop(0)
        for left, width in zip((20, 180), widths, strict=True):
            image.paste(astronaut.crop(HEAD).resize((width, width * 6 // 5)), (left, 40))
        frames += [encoded(image)] * 7
    webcam.write_bytes(b"".join(frames))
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


@pytest.fixture
def show(page, tmp_path, astronaut, face, monkeypatch):
    """Open a gallery of `photos`, each a list of faces, and of `videos`, each a list of frames."""
    with Picture(astronaut) as picture:
        small = thumbnails(picture, [face])
    monkeypatch.chdir(tmp_path)

    def entries(photos, videos):
        for number, faces in enumerate(photos):
            yield mien.Result(f"{number}.jpg", 9, 9, faces=faces), small * len(faces), None
        for number, frames in enumerate(videos):
            taker = TrackThumbnails()
            for index, faces in enumerate(frames):
                frame = SimpleNamespace(time=index / 25, picture=lambda: Picture(astronaut))
                result = mien.Result(f"{number}.mp4", faces=faces, frame=index, time=frame.time)
                yield result, taker.of(frame, faces), None
            yield None, (), None

    def show(photos=(), videos=(), **options):
        path = tmp_path / "faces.html"
        left_out = gallery.write_gallery(entries(photos, videos), "faces", path, **options)
        page.goto(path.as_uri())
        return left_out

    return show
