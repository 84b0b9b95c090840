"""How quick a large gallery is in Chromium. Its faces are those of 500 CelebA pictures, repeated.

python benchmarks/gallery.py DATA
"""

import argparse
import shutil
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from mien import Analyzer
from mien.datasets import read_dataset
from mien.media.picture import Picture
from mien.web.gallery import MAX_FACES, write_gallery
from mien.web.thumbnails import thumbnails

PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def described(paths):
    for result in Analyzer(cropped=True).analyze_many(paths):
        with Picture(result.source) as picture:
            yield result, thumbnails(picture, result.faces)


def milliseconds(page, action, *arguments, **options):
    started = time.perf_counter()
    action(*arguments, **options)
    page.evaluate(PAINTED)
    return f"{1000 * (time.perf_counter() - started):.0f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    faces = list(described(read_dataset(parser.parse_args().data / "celeba").spread(500).paths))
    print("| faces | file | opening | sorting | filtering |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count in (20_000, MAX_FACES):
            path, page = Path(folder, f"{count}.html"), browser.new_page()
            entries = (
                (replace(result, source=f"photos/{index}.jpg"), small, None)
                for index, (result, small) in enumerate(islice(cycle(faces), count))
            )
            write_gallery(entries, "faces", path)
            opening = milliseconds(page, page.goto, path.as_uri())
            sorting = milliseconds(page, page.select_option, "#sort", label="happiness")
            page.select_option("#filter", label="smiling")
            filtering = milliseconds(page, page.dispatch_event, "#add", "click")
            assert f"of {count:,} faces" in page.inner_text("#count")
            size = path.stat().st_size / 1e6
            print(f"| {count:,} | {size:.0f} MB | {opening} | {sorting} | {filtering} |")
            page.close()


if __name__ == "__main__":
    main()
