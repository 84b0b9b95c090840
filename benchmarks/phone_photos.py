"""WIDER pictures of one to three people, enlarged to 12 megapixels with a sensor's grain."""

import pillow_heif
from PIL import ExifTags, Image, ImageOps


def phone_photos(wider, count):
    few = [1 <= len(boxes) <= 3 for boxes in wider.labels["boxes"].values]
    grain = Image.effect_noise((4032, 3024), 60).convert("RGB")
    for path in wider.take(few).spread(count).paths:
        photo = ImageOps.fit(Image.open(path).convert("RGB"), grain.size, centering=(0.5, 0.2))
        yield Image.blend(photo, grain, 0.05)


def save_jpegs(wider, folder, count):
    paths = [f"{folder}/{index}.jpg" for index in range(count)]
    for path, photo in zip(paths, phone_photos(wider, count), strict=False):
        photo.save(path, quality=92)
    return paths


def save_heics(wider, folder, count):
    """In tiles of 512 pixels, as an iPhone writes them. Every second one is stored sideways."""
    paths = [f"{folder}/{index}.heic" for index in range(count)]
    for index, photo in enumerate(phone_photos(wider, count)):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = 6 if index % 2 else 1
        stored = photo.transpose(Image.Transpose.ROTATE_90) if index % 2 else photo
        pillow_heif.from_pillow(stored).save(
            paths[index],
            tile_size=512,
            quality=55,
            exif=exif.tobytes(),
            enc_params={"preset": "superfast"},
        )
    return paths
