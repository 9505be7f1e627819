"""Who may ask the server, and what a client that misbehaves can do to it."""

import os
import re
import signal
import socket
import stat
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import lens
import pytest
from support import (
    HANG_SECONDS,
    PROCLENS,
    ROOT,
    eventually,
    needs_root,
    proclens,
    skip_unless_allowed,
    started,
)
from web import Server, own_places, serving

pytestmark = pytest.mark.usefixtures("folder")

STORE = Path("data/proclens/recordings")
UPLOAD = "POST /api/recordings?name=x"


def every_route():
    """Taken from the source, so that a new route is tried without a change here."""
    text = "".join(path.read_text() for path in (ROOT / "src/server").rglob("*.c"))
    routes = re.findall(r'\{"(GET|POST|PUT|DELETE)", "(/[^"]*)"', text)
    assert len(routes) > 15
    return [(method, path.replace("*", "a")) for method, path in routes]


def store_one():
    STORE.mkdir(parents=True)
    lens.write(STORE / "a.lens", {("main",): 1})


def files_here():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def connect(server):
    address = urlsplit(server.url)
    return socket.create_connection((address.hostname, address.port), HANG_SECONDS / 2)


def begin(server, line, *headers):
    """A connection on which the head of a request with the token was sent."""
    connection = connect(server)
    lines = [f"{line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {server.token}"]
    connection.sendall("\r\n".join([*lines, *headers, "", ""]).encode())
    return connection


def status_on(connection):
    """None if the server hangs up without an answer."""
    with connection, suppress(ConnectionError):
        line = connection.recv(12)
        return int(line[9:]) if line else None


def scratch_files(server):
    names = []
    for link in Path(f"/proc/{server.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            names.append(os.readlink(link))
    return [name for name in names if "/recordings/" in name]


def test_every_route_needs_the_token_and_our_host_and_origin():
    store_one()
    before = files_here()
    with serving() as server:
        refusals = [
            (401, {"Authorization": None}),
            (401, {"Authorization": f"Basic {server.token}"}),
            (403, {"Authorization": f"Bearer {server.token[:-1]}"}),
            (403, {"Authorization": f"Bearer {server.token}0"}),
            (403, {"Host": "localhost.example"}),
            (403, {"Origin": "http://localhost:1"}),
            (403, {"Origin": "null"}),
        ]
        for method, path in [*every_route(), ("GET", "/nothing"), ("OPTIONS", "/api/settings")]:
            for status, headers in refusals:
                reply = server.request(method, path, headers=headers)
                assert reply.status == status, (method, path, headers)
                assert server.token.encode() not in reply.body
                assert "Access-Control-Allow-Origin" not in reply.headers
        for token, status in [(server.token, 200), ("", 403)]:
            reply = server.request("GET", f"/?token={token}", headers={"Authorization": None})
            assert reply.status == status
        own = {"Origin": f"http://{server.authority}"}
        assert server.request("GET", "/api/settings", headers=own).status == 200
        without_host = connect(server)
        without_host.sendall(f"GET /?token={server.token} HTTP/1.0\r\nOrigin: x\r\n\r\n".encode())
        assert status_on(without_host) == 403
    assert files_here() == before


@pytest.mark.parametrize("has_folder", [False, True])
def test_a_get_changes_nothing_and_every_reply_has_the_policy(has_folder):
    if has_folder:
        store_one()
    before = files_here()
    with serving() as server:
        for path in {path for _, path in every_route()}:
            # A scrape would read the heap of each tracked process on the machine.
            is_scrape = path.startswith(("/metrics", "/debug/"))
            reply = server.request("GET", path + is_scrape * f"?process={server.process.pid}")
            policy = reply.headers["Content-Security-Policy"]
            assert policy.startswith("default-src 'none';") and "frame-ancestors 'none'" in policy
            assert "unsafe" not in policy
            assert reply.headers["X-Content-Type-Options"] == "nosniff"
            assert reply.headers["Referrer-Policy"] == "no-referrer"
        assert server.request("HEAD", "/").status == 200
        assert server.request("PATCH", "/api/settings").status == 405
        server.get("recordings", status=400, delete="a")
    assert files_here() == before


def test_an_id_or_a_name_never_leads_out_of_its_folder():
    store_one()
    lens.write(STORE.parent / "x.lens", {("main",): 1})
    Path("config/proclens/rules").mkdir(parents=True)
    Path("config/proclens/x.rules").write_text("[{'name': 'x'}]")
    before = files_here()
    names = ["../x", "..%2Fx", "%2E%2E%2Fx", "..~2Fx", "~2E.~2Fx", "a~2F..~2F..~2Fx", "a~00", "~"]
    with serving() as server:
        for name in names:
            for method, tail in [("GET", ""), ("GET", "/download"), ("DELETE", "")]:
                assert server.request(method, f"/api/recordings/{name}{tail}").status in (404, 405)
                assert server.request(method, f"/api/rules/{name}{tail}").status == 404
            server.get("recordings/a", status=404, base=name)
        for name in ["../x", "config/proclens/x.rules", Path.cwd() / "config/proclens/x.rules"]:
            server.get("recordings/a", status=404, rules=name)
        server.send("PUT", "rules/..", {"text": "[{'name': 'x'}]"}, status=400)
    assert files_here() == before


def test_bodies_and_heads_have_limits():
    with serving() as server:
        assert status_on(begin(server, UPLOAD, f"Content-Length: {(4 << 30) + 1}")) == 413
        assert status_on(begin(server, "PUT /api/settings", "Content-Length: 65537")) == 413
        assert server.request("PUT", "/api/settings", iter([b" " * 70_000])).status == 413
        with begin(server, "PUT /api/settings", "Transfer-Encoding: chunked") as endless:
            with pytest.raises(ConnectionError):
                while True:
                    endless.sendall(b"1000\r\n" + b" " * 4096 + b"\r\n")
        assert status_on(begin(server, "GET /", "Padding: " + "x" * 70_000)) in (431, None)
        for body in [b"{", b"[]", b"[" * 60_000, b'{"a": 1, "a": 2}', b"\xff"]:
            assert "not" in server.send("PUT", "settings", body, status=400)["error"]


def test_connections_without_the_token_cannot_crowd_out_one_with_it():
    with serving() as server, ExitStack() as stack:
        slow = []
        for index in range(300):
            slow.append(stack.enter_context(connect(server)))
            slow[-1].sendall(b"GET / HT")
            if index >= 128:
                assert status_on(slow[index - 128]) is None
        assert server.get("recordings") == []


def test_connections_have_a_limit_and_give_their_room_back():
    with serving() as server:
        with ExitStack() as stack:
            for _ in range(256):
                held = stack.enter_context(begin(server, "GET /api/recordings"))
                assert held.recv(12) == b"HTTP/1.1 200"
            assert status_on(connect(server)) is None

        def is_served():
            with suppress(ConnectionError):
                return server.get("recordings") == []

        eventually(is_served)


def test_clients_that_stall_or_leave_hold_up_nobody_and_leave_nothing():
    with serving() as server:
        stalled = begin(server, UPLOAD, "Content-Length: 1000")
        stalled.sendall(b"some")
        eventually(lambda: scratch_files(server))
        assert server.get("recordings") == []
        stalled.shutdown(socket.SHUT_WR)
        assert status_on(stalled) is None
        eventually(lambda: not scratch_files(server))
        begin(server, "GET /").close()
        half_closed = begin(server, "GET /")
        half_closed.shutdown(socket.SHUT_WR)
        assert status_on(half_closed) == 200
    assert not list(STORE.iterdir())


def test_ctrl_c_ends_the_server_in_mid_request():
    with started(PROCLENS, "serve", env=own_places()) as process:
        server = Server(process, process.stdout.readline().strip())
        with begin(server, UPLOAD, "Content-Length: 1000"), connect(server):
            eventually(lambda: scratch_files(server))
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
    assert not list(STORE.iterdir())


@needs_root
def test_a_full_disk_fails_the_upload_and_no_more():
    skip_unless_allowed("unshare", "--mount", "true")
    Path("data").mkdir()
    lens.write("a.lens", {("main",): 1})
    mount = 'mount -t tmpfs -o size=256k small data && exec "$@"'
    with serving(launcher=["unshare", "--mount", "sh", "-c", mount, "sh", PROCLENS]) as server:
        refusal = server.send("POST", "recordings", bytes(1 << 20), status=507, name="big")
        assert "No space left" in refusal["error"]
        server.send("POST", "recordings", Path("a.lens").read_bytes(), status=201, name="a")
        assert [row["id"] for row in server.get("recordings")] == ["a"]


def test_listen_allow_host_and_token_file():
    with serving("--token-file", "token") as first:
        assert first.authority.startswith("127.0.0.1:")
        taken = proclens("serve", "--listen", first.authority, status=1, env=own_places())
        assert f"cannot listen on {first.authority}: Address already in use" in taken.stderr
    assert stat.S_IMODE(os.stat("token").st_mode) == 0o600
    Path("token").write_text(first.token + "\r\n", encoding="utf-16")
    options = ["--token-file", "token", "--listen", "127.0.0.2:0", "--allow-host", "Box.example"]
    with serving(*options) as server:
        assert server.token == first.token and server.authority.startswith("127.0.0.2:")
        for host, status in [(server.authority, 200), ("box.EXAMPLE:1", 200), ("example", 403)]:
            headers = {"Host": host, "Origin": f"https://{host}"}
            assert server.request("GET", "/", headers=headers).status == status


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["--listen", "127.0.0.1"], 2, "is not ADDR:PORT"),
        (["--listen", "127.0.0.1:65536"], 2, "is not ADDR:PORT"),
        (["--allow-host", ""], 2, "--allow-host"),
        (["--allow-host", "http://box/"], 2, "--allow-host"),
        (["--token-file", "short"], 1, "short holds no token"),
        (["--token-file", "absent/token"], 1, "cannot open absent/token"),
        (["short"], 1, "short is not a proclens recording"),
    ],
)
def test_a_bad_start_is_refused(words, status, message):
    Path("short").write_text("secret\n")
    assert message in proclens("serve", *words, status=status).stderr
