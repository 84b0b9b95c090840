import socket
from contextlib import ExitStack

import httpx
import pytest

from helpers import ASTRONAUT
from serving import serving

IMPATIENT = "import mien.server.listening as listening; listening._IDLE_SECONDS = 0.5"
FEW_HANDLES = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))"
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture(scope="module")
def server():
    with serving("--allow-host", "Faces.Example", setup=IMPATIENT) as server:
        yield server


def connect(server):
    address = httpx.URL(server.url)
    return socket.create_connection((address.host, address.port), timeout=30)


@pytest.mark.parametrize(
    ("status", "hosts"),
    [
        (200, ["localhost", "LOCALHOST:8000", "a.localhost", "127.0.0.2:1", "[::1]:80"]),
        (200, ["faces.example", "faces.example:443"]),
        (400, ["other.example", "localhost.example", "127.0.0.1.example:80", "192.0.2.1", "["]),
    ],
)
def test_only_its_own_host_names_are_answered(server, status, hosts):
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        for host in hosts:
            response = client.get("/health", headers={"Host": host})
            assert response.status_code == status
            assert ("--allow-host" in response.text) == (status == 400)


def test_a_connection_that_sends_no_whole_request_is_dropped(server):
    with connect(server) as silent, connect(server) as halfway, connect(server) as later:
        halfway.sendall(HEALTH[:20])
        later.sendall(HEALTH)
        answer = b""
        while not answer.endswith(b"}"):
            answer += later.recv(1) or b"closed}"
        assert answer.startswith(b"HTTP/1.1 200")
        later.sendall(HEALTH[:20])
        assert [one.recv(1) for one in (silent, halfway, later)] == [b""] * 3


def test_an_upload_may_take_longer_than_that(server):
    request = httpx.Request("POST", server.url, files={"file": ASTRONAUT.read_bytes()})

    def slowly(body):
        yield body[:100]
        with connect(server) as silent:
            assert silent.recv(1) == b""
        yield body[100:]

    response = httpx.post(
        f"{server.url}/analyze",
        content=slowly(request.read()),
        headers=request.headers,
        timeout=30,
        trust_env=False,
    )
    assert len(response.json()["faces"]) == 1


def test_out_of_file_handles_it_writes_one_line_and_recovers():
    log = "new connections must wait: Too many open files\n"
    with serving(setup=f"{IMPATIENT}; {FEW_HANDLES}", log=log) as server, ExitStack() as stack:
        for _ in range(45):
            stack.enter_context(connect(server))
        with httpx.Client(base_url=server.url, timeout=30, trust_env=False) as client:
            assert client.get("/health").status_code == 200
            assert client.get("/health", headers={"Host": "other.example"}).status_code == 400
