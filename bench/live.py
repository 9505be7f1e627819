"""The server and the live pages on a crowded machine, which is a PID namespace. It needs root."""

import json
import shlex
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from measure import PROCLENS, CommandFailed
from programs import compile_workload
from table import Row, count, mebibytes, milliseconds, percent
from web import browser_command, own_places

STALL = 0.1
CLIENTS = 50
ROUNDS = 8
IDLE_SECONDS = 10


class Machine:
    def __init__(self, process):
        self.mapper = int(process.stdout.readline())
        self.url = process.stdout.readline().strip()
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        self.server = Path("/proc", children.split()[0])

    def ask(self, path, body=None):
        base, token = self.url.split("?")
        data = body and json.dumps(body).encode()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{base}api/{path}?{token}", data) as reply:
            return json.load(reply)

    def cpu_share(self):
        def used():
            ticks = (self.server / "stat").read_text().rsplit(")", 1)[1].split()[11:13]
            return sum(map(int, ticks)) / 100

        before = used()
        time.sleep(IDLE_SECONDS)
        return (used() - before) / IDLE_SECONDS

    def rss(self):
        return int((self.server / "statm").read_text().split()[1]) * 4096


@contextmanager
def machine(folder, processes):
    mapper = shlex.quote(str(compile_workload("many_mappings.c", folder)))
    script = f"for i in $(seq {processes}); do sleep 1000 & done; {{ {mapper} & }} | head -n1"
    unshare = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    places = [f"{name}={value}" for name, value in own_places(folder).items()]
    words = [*unshare, "env", *places, "sh", "-c", f'{script}; exec "$0" serve', PROCLENS]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, text=True, **pipes) as process:
        try:
            yield Machine(process)
        except ValueError:
            raise CommandFailed("the rows of live need root, for a PID namespace")
        finally:
            process.kill()


def table_rows(folder):
    with machine(folder, 5000) as crowd:
        places = {"Processes": "machine?all=1", "Mappings": f"process/{crowd.mapper}"}
        for label, place in places.items():
            command = browser_command("live.ts", [f"{crowd.url}#/{place}", label, 0], folder)
            rounds = [json.loads(command.output()) for _ in range(3)]
            for name in ["scroll", "sort"]:
                worst = min(times[name] for times in rounds)
                remark = "the slowest step, against a stall"
                yield Row(
                    f"live/tables/{label}-{name}", worst, STALL, milliseconds, 1, None, remark
                )


def client_rows(folder):
    with machine(folder, 300) as crowd, ThreadPoolExecutor(CLIENTS) as pool:
        job = crowd.ask("jobs", {"kind": "series", "pid": 10, "interval": "100ms", "count": 10000})
        paths = ["processes", "stats", "processes/10/stats", "processes/10/maps", "jobs"]
        paths += ["recordings", f"jobs/{job['id']}", "processes/10/pages"]
        failures, sizes = 0, []
        for _ in range(ROUNDS):
            replies = [pool.submit(crowd.ask, path) for path in paths * 5 * CLIENTS]
            failures += sum(reply.exception() is not None for reply in replies)
            sizes.append(crowd.rss())
        remark = "peer: all requests"
        yield Row("live/clients/errors", failures, ROUNDS * len(replies), count, 0, remark=remark)
        remark = "the server's RSS at the end; peer: halfway"
        yield Row(
            "live/clients/memory", sizes[-1], sizes[ROUNDS // 2 - 1], mebibytes, 1.1, None, remark
        )


def idle_rows(folder):
    with machine(folder, 300) as crowd:
        command = browser_command("live.ts", [crowd.url, "", IDLE_SECONDS], folder)
        with command.running(subprocess.PIPE) as browser:
            browser.stdout.readline()
            yield Row("live/idle/open", crowd.cpu_share(), 1, percent, 0.01, remark="of a core")
        yield Row("live/idle/closed", crowd.cpu_share(), 1, percent, 0, remark="of a core")


WORKLOADS = {"tables": table_rows, "clients": client_rows, "idle": idle_rows}


def rows(selection, folder):
    for workload, measure in WORKLOADS.items():
        if f"live/{workload}/" in selection:
            yield from measure(folder)
