import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from filming import HEAD, backdrop
from helpers import encoded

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
