"""/metrics and the heap profiles, of a server that sees only its own PID namespace."""

import json
import os
import re
import shlex
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from support import (
    PROCLENS,
    build,
    folded,
    needs_root,
    proclens,
    proclens_as_ordinary_user,
    run,
    skip_unless_allowed,
    started,
)
from web import Server, eventually, own_places, serving

pytestmark = pytest.mark.usefixtures("folder")

MIB = 2**20
TOKEN = "a-token-for-scrapers"
HOSTILE = 'a"b\\c\nd\udcff'
OPTIONS = ["--scrape-token-file", "scrape", "--scrape-listen", "127.0.0.1:0"]


def write_token(path, content=TOKEN, mode=0o600):
    Path(path).write_text(content)
    Path(path).chmod(mode)


def holding(size, *names, tracked=False):
    """A line of bash that returns when the processes hold their memory."""
    recorder = [PROCLENS, "heap", "-o", "/dev/null", "--"] if tracked else []
    words = shlex.join(map(str, [*recorder, build("fleet/holder.c"), size, *names]))
    return f"head -n {len(names)} < <(exec {words} 2>/dev/null) >> pids"


@contextmanager
def scraped(*lines, launcher=(PROCLENS,)):
    """Gives the server as scrapers see it, with the whole of it in `.whole`."""
    skip_unless_allowed("unshare", "-pf", "--mount-proc", "true")
    write_token("scrape", f"\ufeff\r\n{TOKEN}\r\n\r\n")
    if launcher[0] != PROCLENS:
        os.chown("scrape", 65534, 65534)
    script = "\n".join([*lines, 'exec "$@"'])
    inside = ["unshare", "-pf", "--mount-proc", "bash", "-c", script, "bash", *launcher]
    with serving(*OPTIONS, launcher=inside, is_forked=True) as whole:
        url = re.search(r"http://\S+", whole.process.stderr.readline())[0]
        server = Server(whole.process, f"{url}?token={TOKEN}")
        server.whole = whole
        yield server


def metrics(server):
    """{(name, program, kind): value}"""
    reply = server.request("GET", "/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    sample = r'^proclens_(\w+)(?:{program="(.*)",cgroup="[^"]*"(?:,kind="(.*)")?})? (\S+)$'
    rows = re.findall(sample, reply.body.decode(), re.M)
    return {(name, program, kind): float(value) for name, program, kind, value in rows}


def heap_of(server, query, metric="live", path="heap"):
    reply = server.request("GET", f"/debug/pprof/{path}?{query}")
    assert reply.status == 200, reply.body
    Path("got.pb.gz").write_bytes(reply.body)
    stacks = folded("got.pb.gz", "--metric", metric).items()
    return sum(value for stack, value in stacks if stack[-1] in ("hold_blocks", "drop_block"))


@needs_root
def test_metrics_and_heaps_of_known_processes():
    lines = [holding(4, "one", tracked=True), holding(2, "two", tracked=True)]
    with scraped(*lines, holding(8, "plain", "plain")) as server:
        figures = metrics(server)
        assert figures["processes", "plain", ""] == 2
        for key in [("uss_bytes", "plain", ""), ("rss_bytes", "plain", "heap-untracked")]:
            assert 16 * MIB <= figures[key] < 17 * MIB
        rss = sum(value for key, value in figures.items() if key[:2] == ("rss_bytes", "plain"))
        assert figures["uss_bytes", "plain", ""] < figures["pss_bytes", "plain", ""] < rss
        assert figures["rss_bytes", "plain", "file"] and figures["rss_bytes", "plain", "stack"]
        assert figures["rss_bytes", "one", "proclens"]
        assert 4 * MIB <= figures["heap_live_bytes", "one", ""] < 4.1 * MIB
        assert ("heap_live_bytes", "plain", "") not in figures

        pids = Path("pids").read_text().split()
        assert heap_of(server, "") == 6 * MIB
        assert heap_of(server, "process=one&gc=1") == 4 * MIB
        assert heap_of(server, f"process={pids[1]}", "allocated", "allocs") == 2 * MIB + 777
        for query, status in [("process=plain", 404), ("process=none", 404), ("seconds=5", 400)]:
            assert server.request("GET", f"/debug/pprof/heap?{query}").status == status


@needs_root
@pytest.mark.once
def test_series_are_bounded_and_stable_and_scrapes_share_their_work():
    with scraped(holding(0, *(f"p{i}" for i in range(130))), holding(8, "large")) as server:
        start = time.monotonic()
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(metrics, [server] * 16))
        surveys = max(answer["surveys_total", "", ""] for answer in answers)
        assert surveys <= 1 + time.monotonic() - start
        counts = {key[1]: value for key, value in answers[0].items() if key[0] == "processes"}
        assert len(counts) == 101 and "large" in counts and counts["[other]"] == 32
        assert sum(counts.values()) == 132
        eventually(lambda: metrics(server)["surveys_total", "", ""] > surveys)
        assert metrics(server).keys() == answers[0].keys()


@needs_root
def test_what_may_not_be_read_is_counted():
    with scraped(
        holding(1, "secret", tracked=True), launcher=proclens_as_ordinary_user()
    ) as server:
        figures = {key[0]: value for key, value in metrics(server).items() if key[1] == "secret"}
        assert figures == {"processes": 0, "unreadable_processes": 1}
        assert server.request("GET", "/debug/pprof/heap?process=secret").status == 403
        assert heap_of(server, "") == 0


@needs_root
def test_the_scrape_token_allows_nothing_else():
    with scraped() as server:
        whole, scraper = server.whole, {"Authorization": f"Bearer {TOKEN}"}
        for door in [server, whole]:
            for path in ["/metrics", "/debug/pprof/heap", "/debug/pprof/allocs"]:
                assert door.request("GET", path, headers=scraper).status == 200
                assert door.request("GET", path, headers={"Authorization": None}).status == 401
            for path in ["/", "/api/processes", "/api/recordings", "/metrics/../api/jobs", "/io"]:
                assert door.request("GET", path, headers=scraper).status == 403
            assert door.request("POST", "/api/jobs", {}, headers=scraper).status == 403
        assert whole.request("GET", "/metrics").status == 200
        owner = {"Authorization": f"Bearer {whole.token}"}
        assert server.request("GET", "/api/processes", headers=owner).status == 403
        assert server.request("GET", "/metrics", headers={"Host": "box:1"}).status == 200
        assert whole.request("GET", "/metrics", headers={**scraper, "Host": "box:1"}).status == 403


def test_token_files():
    def refusal(*words, status=1):
        return proclens("serve", *words, status=status, env=own_places()).stderr

    with serving("--scrape-token-file", "made"):
        assert stat.S_IMODE(os.stat("made").st_mode) == 0o600
    write_token("shared", mode=0o640)
    with serving("--scrape-token-file", "shared"):
        assert "shared is open to other users (mode 0640)" in refusal("--token-file", "shared")
    write_token("open", mode=0o644)
    assert "open is open to other users" in refusal("--scrape-token-file", "open")
    assert "everything" in refusal("--token-file", "made", "--scrape-token-file", "made", status=2)
    assert "needs --scrape-token-file" in refusal("--scrape-listen", "0", status=2)


@contextmanager
def prometheus(target):
    """Gives a function that answers a query."""
    job = {
        "job_name": "proclens",
        "scrape_interval": "2s",
        "authorization": {"credentials_file": "credentials"},
        "static_configs": [{"targets": [target]}],
    }
    write_token("credentials")
    Path("prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    words = ["--config.file=prometheus.yml", "--storage.tsdb.path=series"]
    with started("prometheus", *words, "--web.listen-address=127.0.0.1:0") as process:
        log = ""
        while "ready to receive" not in log or "Listening on" not in log:
            line = process.stderr.readline()
            assert line, log
            log += line
        address = re.search(r'Listening on" address=(\S+)', log)[1]

        def ask(query):
            url = f"http://{address}/api/v1/query?{urlencode({'query': query})}"
            with build_opener(ProxyHandler({})).open(url) as reply:
                return json.load(reply)["data"]["result"]

        yield ask


@needs_root
@pytest.mark.once
def test_prometheus_and_go_tool_pprof():
    with scraped(holding(4, "one", tracked=True), holding(8, HOSTILE)) as server:
        with prometheus(server.authority) as ask:
            url = f"http://{server.authority}/debug/pprof/heap?token={TOKEN}"
            environment = {**os.environ, "PPROF_TMPDIR": str(Path.cwd())}
            raw = run("go", "tool", "pprof", "-raw", url, env=environment).stdout
            assert "PeriodType: space bytes" in raw and "hold_blocks" in raw
            types = "alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes"
            assert f"{types}[dflt]" in raw
            assert re.search(rf"^ +1024 +{4 * MIB} +1024 +{4 * MIB}:", raw, re.M)
            run(
                "promtool",
                "check",
                "metrics",
                input=server.request("GET", "/metrics").body.decode(),
            )

            rows = eventually(lambda: ask("sum by (program) (proclens_uss_bytes)"))
            sizes = {row["metric"]["program"]: int(row["value"][1]) for row in rows}
            assert 8 * MIB <= sizes['a"b\\c\\x0ad\\xff'] < 9 * MIB
