"""Starts `proclens serve`, asks its API, and runs the stories of tests/browser in Chromium."""

import http.client
import json
import os
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlencode, urlsplit

from support import HANG_SECONDS, PROCLENS, ROOT, eventually, run, started  # noqa: F401

HOSTILE = "<img src=x onerror=alert(1)>"


def own_places():
    """An environment whose XDG folders lie in the current folder."""
    kinds = ["CONFIG", "DATA", "STATE", "CACHE"]
    return {**os.environ, **{f"XDG_{kind}_HOME": str(Path.cwd() / kind.lower()) for kind in kinds}}


class Server:
    def __init__(self, process, url):
        self.process, self.url = process, url
        self.authority = urlsplit(url).netloc
        self.token = parse_qs(urlsplit(url).query)["token"][0]

    def request(self, method, path, body=None, headers=None):
        """A dict is sent as JSON. A header whose value is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        headers = {name: value for name, value in headers.items() if value is not None}
        connection = http.client.HTTPConnection(self.authority, timeout=HANG_SECONDS)
        try:
            connection.request(
                method, path, json.dumps(body) if isinstance(body, dict) else body, headers
            )
            reply = connection.getresponse()
            return SimpleNamespace(status=reply.status, headers=reply.headers, body=reply.read())
        finally:
            connection.close()

    def send(self, method, path, body=None, status=200, **parameters):
        """Asks /api/PATH, checks the status, and returns the answer: parsed JSON, or else bytes."""
        query = f"?{urlencode(parameters, doseq=True)}" if parameters else ""
        reply = self.request(method, f"/api/{path}{query}", body)
        assert reply.status == status, reply.body
        is_json = reply.body and reply.headers["Content-Type"] == "application/json"
        return json.loads(reply.body) if is_json else reply.body

    def get(self, path, status=200, **parameters):
        return self.send("GET", path, status=status, **parameters)

    def stop(self, is_forked=False):
        """It must end well, which under the sanitizers also means that it leaked nothing."""
        pid = self.process.pid
        child = is_forked and int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
        os.kill(child or pid, signal.SIGTERM)
        errors = self.process.stderr.read()
        assert self.process.wait() == 0, errors


@contextmanager
def serving(*arguments, launcher=(PROCLENS,), is_forked=False):
    """`is_forked` is for a launcher that has the server as its child, and passes no signal on."""
    with started(*launcher, "serve", *arguments, env=own_places()) as process:
        url = process.stdout.readline().strip()
        assert url, process.stderr.read()
        server = Server(process, url)
        yield server
        server.stop(is_forked)


def run_story(name, *arguments):
    """Runs tests/browser/NAME.ts with Chromium's path and the arguments, and parses its output."""
    bundle = ["esbuild", "--bundle", "--platform=node", "--packages=external"]
    run(*bundle, ROOT / f"tests/browser/{name}.ts", "--outfile=driver.cjs")
    environment = {**os.environ, "NODE_PATH": str(ROOT / "node_modules")}
    command = ["node", "driver.cjs", shutil.which("chromium"), *arguments]
    return json.loads(run(*command, env=environment).stdout)


def browse(name, url, **facts):
    """What a story that uses tests/browser/harness.ts returns."""
    return run_story(name, url, json.dumps(facts, default=str))
