"""Filling, working and reading a page in the browser."""

import os
from dataclasses import replace
from pathlib import Path

import mien


def centre_in_picture(page, mark, image):
    """Where the middle of `mark` lies on screen, in the pixels of the `image` that it covers."""
    box, frame = (page.locator(part).bounding_box() for part in (mark, image))
    size = page.eval_on_selector(image, "image => [image.naturalWidth, image.naturalHeight]")
    zoom = min(frame["width"] / size[0], frame["height"] / size[1])
    return [
        length / 2 + (box[start] - frame[start] + (box[side] - frame[side]) / 2) / zoom
        for start, side, length in zip("xy", ("width", "height"), size, strict=True)
    ]


def exported(page):
    with page.expect_download() as download:
        page.click("#export")
    return [os.fsdecode(line) for line in Path(download.value.path()).read_bytes().splitlines()]


def shown(page, part="#faces"):
    return page.eval_on_selector_all(f"{part} .opener", "all => all.map(one => one.title)")


def add_filter(page, name, *bounds):
    page.select_option("#filter", name)
    page.click("#add")
    for end, bound in zip(("from", "to"), bounds, strict=False):
        page.get_by_label(f"{name} {end}", exact=True).fill(str(bound))


def changed(face, age=30, size=100, track=None, **attributes):
    return replace(
        face,
        box=(0, 0, size, size),
        age=mien.Age(years=age, low=age, high=age),
        attributes=mien.Probabilities(face.attributes | attributes),
        track=track,
    )
