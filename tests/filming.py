"""Making small videos of real faces, in any container, and reading them as Mien does."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

import mien
from mien.media.video import Video

CODECS = {
    "mp4": "libx264",
    "m4v": "libx264",
    "mov": "libx264",
    "mkv": "libx264",
    "mts": "libx264",
    "webm": "libvpx",
    "avi": "mpeg4",
    "mpg": "mpeg2video",
}
HEAD = (150, 30, 300, 210)


def backdrop(seed, size=(320, 240)):
    """Soft patches of colour, as a room out of focus."""
    patches = np.random.default_rng(seed).integers(30, 225, (4, 5, 3), np.uint8)
    return Image.fromarray(patches).resize(size, Image.BICUBIC)


def scene(astronaut, *corners, seed=0, size=(320, 240)):
    """A backdrop with a head of 100 by 120 pixels at each corner."""
    image = backdrop(seed, size)
    for x, y in corners:
        image.paste(astronaut.crop(HEAD).resize((100, 120)), (round(x), round(y)))
    return image


def film(path, images, rate=25, times=None, codec=None, sound=0, prepare=None, **muxing):
    """`times` are in seconds, and so is the length of the `sound`. `prepare` gets the stream."""
    with av.open(str(path), "w", options=muxing) as container:
        stream = container.add_stream(codec or CODECS[path.suffix[1:].lower()], rate)
        coder = stream.codec_context
        coder.width, coder.height = images[0].width, images[0].height
        coder.bit_rate, coder.gop_size, coder.thread_count = 1_500_000, 10, 1
        if coder.name == "libx264":
            # Its AVX-512 rate control gives other bytes at each run.
            coder.options = {"x264-params": "cpu-independent=1:mbtree=0"}
        base = Fraction(1, 1000) if times else 1 / Fraction(rate)
        coder.time_base = base
        if prepare:
            prepare(stream)
        audio = sound and container.add_stream("mp2" if path.suffix == ".mpg" else "aac", 44100)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_image(image) if isinstance(image, Image.Image) else image
            frame.pts, frame.time_base = round(times[index] * 1000) if times else index, base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            tone = np.sin(np.arange(round(44100 * sound), dtype=np.float32) / 20)[None] / 4
            samples = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
            samples.sample_rate, samples.pts = 44100, 0
            container.mux([*audio.encode(samples), *audio.encode()])
    return path


def analyzed(path, **settings):
    return list(mien.Analyzer(**settings).analyze_many(path))


def read(path, fps=None, threads=1):
    with Video(str(path), fps, threads) as video:
        return list(video.frames()), video.error


def tracks(results):
    return [[face.track for face in result.faces] for result in results]
