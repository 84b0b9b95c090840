import asyncio
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

import httpx
import psutil
import pytest
from PIL import Image
from pydantic import TypeAdapter

import mien
from helpers import ASTRONAUT, FIRST_FORMAT, encoded
from mien.server import intake, schema
from mien.server.app import create_app
from picturing import claiming
from serving import serving

PHOTO = ASTRONAUT.read_bytes()
FORM_START = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.jpg"\r\n\r\n'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    environment = os.environ | {"TMPDIR": str(folder)}
    with serving("--model", FIRST_FORMAT, cwd=folder, env=environment) as server:
        server.folder = folder
        yield server


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        yield client


@contextmanager
def begun_upload(server, framing):
    address = httpx.URL(server.url)
    with socket.create_connection((address.host, address.port), timeout=20) as connection:
        connection.sendall(
            b"POST /analyze HTTP/1.1\r\nHost: localhost\r\n" + framing + b"\r\n"
            b"Content-Type: multipart/form-data; boundary=b\r\n\r\n"
        )
        yield connection


def test_the_answer_is_the_commands_json_and_fits_the_schema(run, client):
    answer = client.post("/analyze", files={"file": ("é <b>.jpg", PHOTO)}).json()
    (line,) = run("analyze", ASTRONAUT, "--model", FIRST_FORMAT).lines
    assert answer == line | {"source": "é <b>.jpg"}
    typed = TypeAdapter(schema.result(mien.Analyzer().answers))
    assert typed.dump_python(typed.validate_python(answer), mode="json") == answer


def test_health_and_openapi(client):
    health = {"status": "ok", "version": mien.__version__, "models": ["format_1"]}
    assert client.get("/health").json() == health
    api = client.get("/openapi.json").json()
    operation = api["paths"]["/analyze"]["post"]
    assert (
        "file" in operation["requestBody"]["content"]["multipart/form-data"]["schema"]["required"]
    )
    assert {"200", "413", "422", "503"} <= set(operation["responses"])
    assert api["components"]["schemas"]["Attributes"]["required"] == list(mien.ATTRIBUTES)
    assert client.get("/docs").status_code == 404


def test_it_listens_on_loopback_alone_and_sends_no_cors_header(server, client):
    sockets = psutil.Process(server.pid).net_connections()
    assert [one.laddr.ip for one in sockets if one.status == "LISTEN"] == ["127.0.0.1"]
    origin = {"Origin": "http://localhost:1", "Access-Control-Request-Method": "POST"}
    for method in ("OPTIONS", "POST"):
        headers = client.request(method, "/analyze", headers=origin, files={"file": PHOTO}).headers
        assert not [name for name in headers if name.startswith("access-control")]


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"files": {"file": b""}}, 422, "is empty"),
        ({"files": {"file": b"hello"}}, 422, "not a picture"),
        ({"files": {"file": str(ASTRONAUT).encode()}}, 422, "not a picture"),
        ({"files": {"file": PHOTO[:9000]}}, 422, "damaged or truncated"),
        ({"files": {"file": claiming(16_384, 12_288)}}, 422, "damaged or truncated"),
        ({"files": {"file": claiming(17_000, 12_288)}}, 422, "limit of 202 megapixels"),
        ({"files": {"file": ("a.NEF", PHOTO)}}, 422, "camera RAW"),
        ({"files": {"file": (None, str(ASTRONAUT))}}, 422, "multipart field 'file'"),
        ({"files": {"photo": PHOTO}}, 422, "multipart field 'file'"),
        ({"json": {"file": str(ASTRONAUT)}}, 422, "multipart field 'file'"),
        ({"files": [("file", PHOTO), ("file", PHOTO)]}, 400, "one picture"),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
    ],
)
def test_a_refusal_names_its_cause(client, request_, status, cause):
    response = client.post("/analyze", **request_)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_an_oversized_upload_is_refused_before_its_end(server, client):
    with begun_upload(server, b"Content-Length: 70000000") as connection:
        assert b" 413 " in connection.recv(99)
    with begun_upload(server, b"Transfer-Encoding: chunked") as connection:
        for chunk in [FORM_START, *[bytes(2**20)] * 65]:
            connection.sendall(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        assert b" 413 " in connection.recv(99)
    assert "64 MB" in client.post("/analyze", files={"file": bytes(65 * 2**20)}).json()["detail"]


def test_an_upload_never_touches_the_disk_and_may_be_broken_off(server, client):
    with begun_upload(server, b"Content-Length: 50000000") as connection:
        connection.sendall(FORM_START + bytes(40_000_000))
        opened = [os.readlink(link) for link in os.scandir(f"/proc/{server.pid}/fd")]
        assert not [path for path in opened if path.startswith(str(server.folder))]
    assert client.post("/analyze", files={"file": PHOTO}).status_code == 200


def test_a_huge_pictures_memory_is_given_back(server, client):
    huge = encoded(Image.new("L", (9000, 9000)), "PNG", compress_level=1)
    client.post("/analyze", files={"file": PHOTO})
    process = psutil.Process(server.pid)
    before = process.memory_info().rss
    for _ in range(3):
        assert client.post("/analyze", files={"file": huge}).json()["width"] == 9000
        assert process.memory_info().rss < before + 100 * 2**20


def test_32_clients_each_get_their_own_answer(client, astronaut):
    photos = [encoded(astronaut.resize((side, side))) for side in range(200, 264)]
    with ThreadPoolExecutor(32) as pool:
        answers = pool.map(lambda photo: client.post("/analyze", files={"file": photo}), photos)
    expected = mien.Analyzer(models=FIRST_FORMAT).analyze_many(photos)
    assert [answer.json()["faces"] for answer in answers] == [
        r.to_dict()["faces"] for r in expected
    ]


class Held(mien.Analyzer):
    """Answers only once it is let go, and fails on b"bug"."""

    def __init__(self):
        super().__init__(threads=1)
        self.let_go = threading.Event()

    def analyze(self, source):
        assert self.let_go.wait(30)
        return 1 / 0 if source == b"bug" else super().analyze(source)


def test_overload_gets_503_a_fault_gets_500_and_both_pass(astronaut, monkeypatch):
    analyzer, photo = Held(), encoded(astronaut.reduce(8))

    async def overload(client):
        def post(content=photo):
            return asyncio.create_task(client.post("/analyze", files={"file": content}))

        requests = [post() for _ in range(intake.MAX_WAITING + 4)]
        for refusal in islice(asyncio.as_completed(requests), 3):
            assert (await refusal).headers["Retry-After"] == "1"
        assert (await client.get("/health")).status_code == 200
        analyzer.let_go.set()
        statuses = sorted(answer.status_code for answer in await asyncio.gather(*requests))
        assert statuses == [200] * (intake.MAX_WAITING + 1) + [503] * 3
        assert (await post(b"bug")).json() == {"detail": "the picture could not be analyzed"}
        monkeypatch.setattr(intake, "MAX_HELD_BYTES", 2 * len(photo))
        assert [(await post(content)).status_code for content in (PHOTO, photo)] == [503, 200]

    transport = httpx.ASGITransport(create_app(analyzer))
    asyncio.run(overload(httpx.AsyncClient(transport=transport, base_url="http://localhost")))


def test_a_port_in_use_gets_one_line(run, server):
    refusal = run("serve", "--port", httpx.URL(server.url).port, status=2).stderr
    assert refusal.startswith("mien: cannot listen on 127.0.0.1")
    assert refusal.endswith("already in use\n")
