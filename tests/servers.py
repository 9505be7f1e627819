"""Real servers on the loopback interface, each with a load whose cause of waiting is known.

    with running(Redis(), wrapper=[PROCLENS, "waits", "-o", "redis.lens", "--"]) as server:
        rate = server.load(seconds=1)

`wrapper` goes before the server's command. To attach instead, use `server.pid`. Leaving the block
shuts the server down, waits for the wrapper, and leaves all that both printed in `server.output`.
This module needs only the standard library, so that benchmarks can use it too.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

HOST = "127.0.0.1"
PATIENCE_SECONDS = 60
POSTGRES = Path("/usr/lib/postgresql/15/bin")
# PostgreSQL refuses to run as root.
UNPRIVILEGED = (
    ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
)
# Without the caller's PGHOST, PGOPTIONS, locale and the like.
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C"}


class Server:
    """Each kind has prepare(), which returns its command, and load(), which returns a rate."""

    stop_signal = signal.SIGTERM

    def __init__(self):
        self.folder = self.port = self.pid = self.output = None

    def client(self, *command, check=True):
        result = subprocess.run(
            [str(word) for word in command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd=self.folder,
            env=ENVIRONMENT,
            timeout=PATIENCE_SECONDS,
        )
        if check and result.returncode:
            raise RuntimeError(f"{command[0]} failed: {result.stdout}{result.stderr}")
        return result

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    def read_pid(self):
        """None until the server has written it."""
        with suppress(FileNotFoundError, IndexError):
            return int((self.folder / "pid").read_text().split()[0])


class Redis(Server):
    """By default it waits in fdatasync for its log, on every write."""

    def __init__(self, appendfsync="always"):
        super().__init__()
        self.appendfsync = appendfsync

    def prepare(self):
        settings = {
            "bind": HOST,
            "port": self.port,
            "dir": self.folder,
            "pidfile": self.folder / "pid",
            "save": '""',
            "appendonly": "yes",
            "appendfsync": self.appendfsync,
            "auto-aof-rewrite-percentage": 0,
            "loglevel": "warning",
        }
        path = self.folder / "redis.conf"
        path.write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        return ["/usr/bin/redis-server", path]

    def load(self, seconds, clients=8):
        """SET commands a second. redis-benchmark takes a count, so it runs in growing rounds."""
        began, done, count = time.monotonic(), 0, 200
        while (left := began + seconds - time.monotonic()) > 0:
            if done:
                count = max(clients, min(10 * done, int(left * done / (seconds - left))))
            options = ["-h", HOST, "-p", self.port, "-c", clients, "-n", count]
            self.client("redis-benchmark", *options, "-t", "set", "-q")
            done += count
        return done / (time.monotonic() - began)


class Nginx(Server):
    """It serves one small file, so it waits only for requests and for a CPU."""

    def __init__(self, workers=2):
        super().__init__()
        self.workers = workers

    def prepare(self):
        (self.folder / "index.html").write_text("x" * 1024)
        kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        temporary = "".join(f"{kind}_temp_path {self.folder}/{kind}; " for kind in kinds)
        path = self.folder / "nginx.conf"
        path.write_text(
            f"daemon off; worker_processes {self.workers}; pid {self.folder}/pid; events {{}}\n"
            f"http {{ access_log off; keepalive_requests 100000000; {temporary}\n"
            f"  server {{ listen {HOST}:{self.port}; root {self.folder}; }} }}\n"
        )
        return ["/usr/sbin/nginx", "-p", self.folder, "-e", "stderr", "-c", path]

    def load(self, seconds, clients=32):
        """Requests a second. wrk takes whole seconds."""
        url = f"http://{HOST}:{self.port}/index.html"
        text = self.client("wrk", "-t1", f"-c{clients}", f"-d{max(round(seconds), 1)}s", url).stdout
        if "Non-2xx" in text:
            raise RuntimeError(f"nginx refused requests: {text}")
        return float(re.search(r"Requests/sec: +([\d.]+)", text)[1])


class Postgres(Server):
    """Its clients update one row, and each holds the row's lock while the others wait for it."""

    stop_signal = signal.SIGINT

    def __init__(self, hold_ms=5):
        super().__init__()
        self.hold_ms = hold_ms

    def prepare(self):
        data = self.folder / "data"
        options = ["--no-sync", "--auth=trust", "--username=test", "--no-locale"]
        self.client(*UNPRIVILEGED, POSTGRES / "initdb", *options, data)
        pause = f"\\sleep {self.hold_ms} ms\n" if self.hold_ms else ""
        script = f"BEGIN;\nUPDATE counter SET n = n + 1;\n{pause}COMMIT;\n"
        (self.folder / "update.sql").write_text(script)
        settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "external_pid_file": self.folder / "pid",
            "synchronous_commit": "off",
            "log_min_messages": "fatal",
        }
        words = [f"--{name}={value}" for name, value in settings.items()]
        return [*UNPRIVILEGED, POSTGRES / "postgres", "-D", data, *words]

    def tool(self, name, *options, check=True):
        address = ["-h", HOST, "-p", self.port, "-U", "test"]
        return self.client(POSTGRES / name, *address, *options, "postgres", check=check)

    def is_ready(self):
        table = "CREATE TABLE IF NOT EXISTS counter AS SELECT 0 AS n"
        return self.tool("psql", "--no-psqlrc", "-c", table, check=False).returncode == 0

    def load(self, seconds, clients=2):
        """Transactions a second. pgbench takes whole seconds."""
        options = ["-n", "-f", "update.sql", "-c", clients, "-T", max(round(seconds), 1)]
        return float(re.search(r"tps = ([\d.]+)", self.tool("pgbench", *options).stdout)[1])


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def await_ready(server, process, log):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (server.read_pid() and server.is_ready()):
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"the server did not start: {log.read_text(errors='replace')}")
        time.sleep(0.02)
    server.pid = server.read_pid()


@contextmanager
def running(server, wrapper=()):
    # Unlike /tmp, /var/tmp is on a disk everywhere, where a sync takes time.
    with tempfile.TemporaryDirectory(prefix="proclens-server-", dir="/var/tmp") as name:
        server.folder, server.port = Path(name), free_port()
        server.folder.chmod(0o755)
        if UNPRIVILEGED:
            shutil.chown(name, 65534, 65534)
        command = [str(word) for word in [*wrapper, *server.prepare()]]
        log = server.folder / "log"
        with open(log, "w") as output, subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        ) as process:
            try:
                await_ready(server, process, log)
                yield server
                os.kill(server.pid, server.stop_signal)
                process.wait(PATIENCE_SECONDS)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                server.output = log.read_text(errors="replace")
