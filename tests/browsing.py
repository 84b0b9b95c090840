"""Reading a page in the browser."""


def centre_in_picture(page, mark, image):
    """Where the middle of `mark` lies on screen, in the pixels of the `image` that it covers."""
    box, frame = (page.locator(part).bounding_box() for part in (mark, image))
    size = page.eval_on_selector(image, "image => [image.naturalWidth, image.naturalHeight]")
    zoom = min(frame["width"] / size[0], frame["height"] / size[1])
    return [
        length / 2 + (box[start] - frame[start] + (box[side] - frame[side]) / 2) / zoom
        for start, side, length in zip("xy", ("width", "height"), size, strict=True)
    ]
