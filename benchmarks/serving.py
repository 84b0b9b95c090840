"""`mien serve` under 32 clients, beside `mien analyze` on the same files and cores.

python benchmarks/serving.py DATA [--share 0.1]
"""

import asyncio
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil

from collection import picture_sets

CLIENTS = 32
MIEN = [sys.executable, "-m", "mien"]


def command_answers(paths):
    """The lines, and the seconds and CPU seconds from the first to the last."""
    command = [*MIEN, "analyze", "--files-from", "-"]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write("\n".join(paths).encode())
        process.stdin.close()
        lines = [process.stdout.readline()]
        started, used = time.perf_counter(), cpu_seconds(process)
        lines += [process.stdout.readline() for _ in paths[1:]]
        return lines, time.perf_counter() - started, cpu_seconds(process) - used


async def load(port, paths, after_each):
    """Bare sockets, since an HTTP library would take a good part of the cores being measured."""
    waiting, answers = iter(enumerate(paths)), [None] * len(paths)

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for index, path in waiting:
            part = f'--mien-edge\r\nContent-Disposition: form-data; name="file"; filename="{path}"'
            body = b"%b\r\n\r\n%b\r\n--mien-edge--\r\n" % (part.encode(), Path(path).read_bytes())
            writer.write(
                b"POST /analyze HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n"
                b"Content-Type: multipart/form-data; boundary=mien-edge\r\n\r\n%b"
                % (len(body), body)
            )
            length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
            answers[index] = await reader.readexactly(int(length[1]))
            after_each(index)
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return answers


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def compare(name, paths):
    expected, command_seconds, command_cpu = command_answers(paths)
    with psutil.Popen([*MIEN, "serve", "--port", "0"], stderr=subprocess.PIPE) as server:
        try:
            port, memory = int(re.search(rb":(\d+);", server.stderr.readline())[1]), []

            def after_each(index):
                if (index + 1) % (len(paths) // 5) == 0:
                    memory.append(f"{server.memory_info().rss / 2**20:.0f}")

            started, used = time.perf_counter(), cpu_seconds(server)
            answers = asyncio.run(load(port, paths, after_each))
            seconds, cpu = time.perf_counter() - started, cpu_seconds(server) - used
        finally:
            server.terminate()
    right = sum(json.loads(a) == json.loads(b) for a, b in zip(answers, expected, strict=True))
    count = len(paths)
    print(
        f"| {count:,} {name} | {right:,} | {count / seconds:.0f} | {count / command_seconds:.0f} "
        f"| {command_seconds / seconds:.0%} | {command_cpu / cpu:.0%} | {', '.join(memory)} |",
        flush=True,
    )


def main():
    print(
        "| pictures | answers equal to the command's | a second, served | a second, command "
        "| share | share by CPU time | MB after each fifth |\n|---|---|---|---|---|---|---|"
    )
    for name, paths in picture_sets(__doc__, small=10_000, large=1_000):
        compare(name, paths)


if __name__ == "__main__":
    main()
