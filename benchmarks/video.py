"""Frames a second on 720p video with one face, and whether speed and memory stay flat.

python benchmarks/video.py [--minutes 10]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import psutil
from PIL import Image

from measuring import run_mien

EXAMPLE = Path(__file__).parents[1] / "examples" / "astronaut.jpg"
RATE, CLIP_SECONDS, SHORT_SECONDS = 30, 2, 30


def film_clip(path):
    """The example portrait as a hand-held camera would see it, in H.264 at a phone's 5 Mbit/s."""
    photo, random = Image.open(EXAMPLE).resize((1400, 1400)), np.random.default_rng(0)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height, codec.bit_rate = 1280, 720, 5_000_000
        for angle in np.linspace(0, 2 * np.pi, RATE * CLIP_SECONDS, endpoint=False):
            left, top = round(60 + 50 * np.sin(angle)), round(30 + 20 * np.cos(angle))
            pixels = np.asarray(photo.crop((left, top, left + 1280, top + 720)), np.int16)
            grainy = (pixels + random.integers(-4, 5, (720, 1280, 1), np.int16)).clip(0, 255)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(grainy.astype(np.uint8))))
        container.mux(stream.encode())


def repeated(clip, seconds):
    path = clip.with_stem(f"{seconds}")
    with av.open(path, "w") as container:
        for start in range(0, seconds, CLIP_SECONDS):
            with av.open(clip) as source:
                if not start:
                    stream = container.add_stream_from_template(source.streams.video[0])
                for packet in filter(lambda packet: packet.size, source.demux()):
                    shift = int(start / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    container.mux(packet)
    return path


def watch(path, minutes):
    print("| minute | frames a second | CPU ms a frame | memory |\n|---|---|---|---|")
    command = [sys.executable, "-m", "mien", "analyze", path]
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        for minute in range(1, minutes + 1):
            started, used = time.perf_counter(), sum(process.cpu_times()[:2])
            for _ in range(60 * RATE):
                assert b'"track":1' in process.stdout.readline()
            rate = 60 * RATE / (time.perf_counter() - started)
            cost = 1000 * (sum(process.cpu_times()[:2]) - used) / (60 * RATE)
            megabytes = process.memory_info().rss / 2**20
            print(f"| {minute} | {rate:.0f} | {cost:.1f} | {megabytes:.0f} MB |", flush=True)
        process.stdout.read()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        film_clip(folder / "clip.mp4")
        short = repeated(folder / "clip.mp4", SHORT_SECONDS)
        print(f"| {SHORT_SECONDS} s, start to exit | the video's frames a second | peak memory |")
        print("|---|---|---|")
        for label, options in {
            "every frame, `-o faces.csv`": ["-o", folder / "faces.csv"],
            "`--fps 5`": ["--fps", 5],
            "`--draw`": ["--draw", folder / "drawn"],
        }.items():
            run = run_mien("analyze", short, *options)
            rate = RATE * SHORT_SECONDS / run.seconds
            print(f"| {label} | {rate:.0f} | {run.megabytes:.0f} MB |", flush=True)
        print()
        # It goes on a little, so that the process is still there to be measured.
        watch(repeated(folder / "clip.mp4", 60 * minutes + 2 * CLIP_SECONDS), minutes)


if __name__ == "__main__":
    main()
