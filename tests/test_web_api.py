"""`higan serve` as a real process, spoken to over HTTP."""

import base64
import json
import os
import re
import resource
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from io import BytesIO
from urllib.parse import unquote

import httpx
import numpy as np
import pytest
from PIL import Image

import higan
from higan.api.demo import SAMPLE_COVER, SAMPLE_SECRET
from higan.pictures import Upload
from higan.pictures.metrics import psnr
from higan.web.gate import MAX_HELD_REQUESTS, MAX_REQUEST_BYTES

COVER, SECRET = SAMPLE_COVER.read_bytes(), SAMPLE_SECRET.read_bytes()
PASSPHRASE = "correct hörse"
JSON, LINES = "application/json", "application/x-ndjson"
SERVE = [sys.executable, "-B", "-m", "higan", "serve", "--no-browser", "--port"]


@contextmanager
def serving():
    """The address of a server that cannot write a byte to any file, and must log nothing."""

    def confine():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits "ignore"

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*SERVE, "0"], preexec_fn=confine, **pipes) as process:
        try:
            greeting = process.stdout.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+", greeting)
            assert address, greeting
            yield address[0]
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[0], process.returncode) == ("", 0)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def client():
    with serving() as address, httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
        yield client


def post(client, verb, accept="*/*", **fields):
    """Bytes and (name, bytes) are files."""
    files = {name: value for name, value in fields.items() if isinstance(value, bytes | tuple)}
    data = {name: value for name, value in fields.items() if name not in files and value is not None}
    return client.post(f"/api/{verb}", files=files, data=data, headers={"Accept": accept})


def hide(client, accept="*/*", **fields):
    defaults = {"cover": ("holiday.png", COVER), "secret": SECRET, "passphrase": PASSPHRASE}
    return post(client, "hide", accept, **defaults | fields)


def png(image):
    buffer = BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def pixels(file):
    """Of a file, or of a preview."""
    data = base64.b64decode(file.removeprefix("data:image/png;base64,")) if isinstance(file, str) else file
    return np.asarray(Image.open(BytesIO(data)).convert("RGB"))


@contextmanager
def begun(client, *headers):
    """A request whose body has not been sent."""
    head = ["POST /api/detect HTTP/1.1", "Host: localhost", "Content-Type: multipart/form-data; boundary=b"]
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=60) as connection:
        connection.sendall("\r\n".join([*head, *headers, "", ""]).encode())
        yield connection


def test_a_picture_goes_there_and_back_as_files(client):
    stego = hide(client)
    facts = json.loads(stego.headers["higan-facts"])
    assert (facts["name"], facts["method"], facts["size"]) == ("holiday.png", "neural", len(stego.content))
    assert facts["psnr"] == pytest.approx(psnr(pixels(COVER), pixels(stego.content)))
    # With the line break that curl reads from a file.
    secret = post(client, "reveal", stego=stego.content, passphrase=PASSPHRASE + "\n")
    assert psnr(pixels(SECRET), pixels(secret.content)) > 30
    assert secret.content == higan.reveal(Upload(stego.content, "stego"), passphrase=PASSPHRASE).to_bytes()


def test_previews_show_the_file_and_what_it_reveals(client):
    answer = hide(client, JSON, previews=True).json()
    stego, previews = base64.b64decode(answer["data"]), answer["previews"]
    assert np.array_equal(pixels(previews["cover"]), pixels(COVER))
    assert np.array_equal(pixels(previews["stego"]), pixels(stego))
    change = np.abs(pixels(stego).astype(int) - pixels(COVER))
    for gain in (5, 10, 20):
        assert np.array_equal(pixels(previews["residuals"][str(gain)]), np.minimum(gain * change, 255))
    revealed = np.asarray(higan.reveal(Upload(stego, "stego"), passphrase=PASSPHRASE).image)
    assert np.array_equal(pixels(previews["received"]["secret"]), revealed)
    assert previews["received"]["psnr"] == pytest.approx(psnr(pixels(SECRET), revealed))


def test_a_scaled_residual_keeps_its_strength(client):
    cover = png(Image.open(SAMPLE_COVER).resize((2600, 96)))
    answer = hide(client, JSON, cover=cover, secret=os.urandom(30_000), previews=True).json()
    change = np.abs(pixels(base64.b64decode(answer["data"])).astype(int) - pixels(cover))
    residual = pixels(answer["previews"]["residuals"]["20"])
    assert residual.shape == (32, 867, 3)
    assert residual.mean() == pytest.approx(20 * change.mean(), rel=0.15)


def test_progress_comes_before_the_result(client):
    *steps, last = map(json.loads, hide(client, LINES, secret=b"a note", format="jpg").text.splitlines())
    assert steps and all(0 <= step["progress"]["done"] <= step["progress"]["total"] for step in steps)
    assert (last["result"]["name"], last["result"]["method"]) == ("holiday.jpg", "robust")
    stego = base64.b64decode(last["result"]["data"])
    assert post(client, "reveal", stego=stego, passphrase=PASSPHRASE).content == b"a note"
    wrong = post(client, "reveal", LINES, stego=stego, passphrase="wrong").text.splitlines()[-1]
    assert json.loads(wrong)["problem"]["field"] == "passphrase"


def test_the_papers_model_needs_no_passphrase(client):
    cover = png(Image.open(SAMPLE_COVER).resize((64, 64)))
    stego = hide(client, cover=cover, passphrase=None, model="paper")
    assert "no passphrase" in json.loads(stego.headers["higan-facts"])["notices"][0]
    secret = post(client, "reveal", stego=stego.content, model="paper")
    assert secret.content == higan.reveal(Upload(stego.content, "stego"), model="paper").to_bytes()


def test_capacity_is_the_librarys(client):
    expected = {method: vars(holds) for method, holds in higan.capacity(SAMPLE_COVER).items()}
    assert post(client, "capacity", cover=COVER).json() == expected


def test_detect_tells_a_stego_from_its_cover(client):
    assert post(client, "detect", picture=hide(client).content).json()["verdict"] == "flagged"
    assert post(client, "detect", picture=COVER).json()["verdict"] == "not flagged"


def test_a_revealed_page_is_only_a_download(client):
    page = b"<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"
    stego = hide(client, secret=("../für dich; <b>.svg", page)).content
    secret = post(client, "reveal", "text/html,image/svg+xml", stego=stego, passphrase=PASSPHRASE)
    assert secret.content == page
    assert secret.headers["content-type"] == "application/octet-stream"
    assert secret.headers["x-content-type-options"] == "nosniff"
    assert secret.headers["cache-control"] == "no-store"
    kind, plain, encoded = secret.headers["content-disposition"].split("; ")
    assert (kind, plain) == ("attachment", 'filename="f_r dich_ _b_.svg"')
    assert unquote(encoded) == "filename*=UTF-8''für dich; _b_.svg"
    shown = post(client, "reveal", JSON, stego=stego, passphrase=PASSPHRASE, previews=True).json()
    assert shown["previews"] == {"secret": None}


@pytest.mark.parametrize(
    ("fields", "status", "field", "words"),
    [
        ({"passphrase": None}, 400, "passphrase", "a passphrase is needed"),
        ({"passphrase": "\n"}, 400, "passphrase", "a passphrase is needed"),
        ({"cover": None}, 400, "cover", "required"),
        ({"cover": "cover.png"}, 400, "cover", "send a file"),
        ({"cover": b"words"}, 422, "cover", "is not a PNG"),
        ({"secret": ("cut.png", SECRET[:999])}, 422, "secret", "cut.png is a truncated"),
        ({"secret": np.random.default_rng(0).bytes(200_000)}, 422, "cover", "needs a cover of about"),
        ({"method": "magic"}, 400, "method", "unknown method"),
        ({"method": "neural", "format": "jpg"}, 400, "method", "JPEG would destroy"),
        ({"format": "gif"}, 400, "format", "cannot write"),
        ({"rate": "nan"}, 400, "rate", "bits a pixel"),
        ({"model": "paper"}, 400, "model", "takes no passphrase"),
        ({"model": "src/higan/weights/keyed"}, 400, "model", "'paper'"),
        ({"pasphrase": PASSPHRASE}, 400, "pasphrase", "not permitted"),
    ],
)
def test_a_problem_names_its_field(client, fields, status, field, words):
    response = hide(client, **fields)
    assert (response.status_code, response.json()["field"]) == (status, field)
    assert words in response.json()["error"]
    assert PASSPHRASE not in response.text


def test_a_malformed_body_is_a_problem(client):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    response = client.post("/api/hide", content=b"not a form", headers=headers)
    assert (response.status_code, response.json()["field"]) == (400, None)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "site.example"}, 403),
        ({"Host": "localhost.site.example"}, 403),
        ({"Host": "site.example", "Origin": "http://site.example"}, 403),
        ({"Origin": "http://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_senders_are_refused(client, headers, status):
    assert client.get("/", headers=headers).status_code == status
    assert client.post("/api/capacity", files={"cover": COVER}, headers=headers).status_code == status


def test_a_large_upload_stays_off_the_disk(client):
    text = b"All work and no play. " * 200_000  # past the 1 MiB at which Starlette would spool
    stego = hide(client, secret=text).content
    assert post(client, "reveal", stego=stego, passphrase=PASSPHRASE).content == text


def test_too_many_bytes_are_refused_before_they_are_sent(client):
    with begun(client, f"Content-Length: {MAX_REQUEST_BYTES + 1}") as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_too_many_bytes_are_refused_without_a_stated_length(client):
    def chunks():
        yield b'--b\r\nContent-Disposition: form-data; name="picture"; filename="a"\r\n\r\n'
        yield from [bytes(2**20)] * (MAX_REQUEST_BYTES // 2**20 + 1)

    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert client.post("/api/detect", content=chunks(), headers=headers).status_code == 413


@pytest.mark.parametrize("field", ["cover", "secret"])
def test_too_many_pixels_are_refused(client, field):
    response = hide(client, **{field: png(Image.new("1", (10_000, 10_000)))})
    assert (response.status_code, response.json()["field"]) == (413, field)


def test_a_full_server_says_busy_and_recovers(client):
    with ExitStack() as held:
        for _ in range(MAX_HELD_REQUESTS):
            connection = held.enter_context(begun(client, "Content-Length: 99", "Expect: 100-continue"))
            assert connection.recv(12) == b"HTTP/1.1 100"
        busy = post(client, "capacity", cover=COVER)
        assert (busy.status_code, busy.headers["retry-after"]) == (503, "2")
        assert client.get("/").status_code == 200
    for _ in range(100):  # until the server has seen the connections close
        if (status := post(client, "capacity", cover=COVER).status_code) != 503:
            break
        time.sleep(0.1)
    assert status == 200


def test_a_client_that_leaves_frees_its_worker(client):
    files = {"cover": COVER, "secret": SECRET}
    for _ in range(3):  # more than there are workers
        request = {"files": files, "data": {"passphrase": PASSPHRASE}, "headers": {"Accept": LINES}}
        with client.stream("POST", "/api/hide", **request) as response:
            assert "progress" in next(response.iter_lines())
    assert post(client, "capacity", cover=COVER).status_code == 200


def test_twenty_at_once_each_get_their_own_answer_or_busy(client):
    cover = png(Image.open(SAMPLE_COVER).resize((96, 96)))
    with ThreadPoolExecutor(20) as pool:
        responses = list(pool.map(lambda n: hide(client, cover=cover, secret=b"note %d" % n), range(20)))
    assert 200 in {response.status_code for response in responses}
    for number, response in enumerate(responses):
        if response.status_code == 200:
            found = higan.reveal(Upload(response.content, "stego"), passphrase=PASSPHRASE)
            assert found.data == b"note %d" % number
        else:
            assert response.status_code == 503 and "busy" in response.json()["error"]


def test_openapi_describes_every_call(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/api/hide", "/api/reveal", "/api/capacity", "/api/detect"}
    assert all("multipart/form-data" in path["post"]["requestBody"]["content"] for path in paths.values())
    assert set(paths["/api/hide"]["post"]["responses"]["200"]["content"]) == {
        JSON,
        "application/octet-stream",
    }
    assert client.get("/docs").status_code == 404


def test_a_taken_port_is_one_line(client):
    second = subprocess.run([*SERVE, str(client.base_url.port)], capture_output=True, text=True, timeout=60)
    assert second.returncode == 2
    assert re.fullmatch(r"higan: cannot listen on port \d+: address already in use.*\n", second.stderr)
