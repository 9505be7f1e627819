"""The API of a machine, its processes and jobs, and the page's story from a leak to its cause."""

import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from growing import MIB, growing
from support import (
    PROCLENS,
    build,
    eventually,
    folded,
    heap_command,
    needs_root,
    proclens,
    proclens_as_ordinary_user,
    run,
    skip_unless_allowed,
    started,
    timing_bound,
)
from web import HOSTILE, browse, serving

pytestmark = pytest.mark.usefixtures("folder")
LONG_SERIES = {"kind": "series", "interval": "10ms", "count": 10000}


@contextmanager
def own_machine(launcher=(PROCLENS,)):
    """A server in a PID namespace, and the words that run a command beside it."""
    unshare = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    skip_unless_allowed(*unshare, "true")
    with started(*unshare, "sh", "-c", "echo; exec cat") as holder:
        holder.stdout.readline()
        folder = Path("/proc", str(holder.pid), "ns")
        enter = ["nsenter", f"--pid={folder}/pid_for_children", f"--mount={folder}/mnt", "--wd=."]
        with serving(launcher=[*enter, *launcher], is_forked=True) as server:
            yield server, enter


@contextmanager
def running(*command):
    """A command whose first word of output is its pid."""
    with started(*command) as process:
        yield process, int(process.stdout.readline().split()[0])


def hostile_program():
    return Path(shutil.copy(build("growing.c", "-fno-builtin"), HOSTILE)).resolve()


def start_job(server, pid, **order):
    return server.send("POST", "jobs", {"pid": pid, **order}, status=201)["id"]


def await_progress(server, job):
    eventually(lambda: server.get(f"jobs/{job}")["progress"]["done"])


def outcome(server, job):
    eventually(lambda: server.get(f"jobs/{job}")["progress"] is None)
    return server.get(f"jobs/{job}")


@timing_bound
def test_the_table_marks_what_grows_and_clients_share_samples():
    with own_machine() as (server, enter), running(*enter, hostile_program()) as (process, pid):
        process.stdin.write("g\n")
        paths = ["stats", f"processes/{pid}/stats", "processes"]

        def growers():
            with ThreadPoolExecutor(3) as clients:
                return [row for row in list(clients.map(server.get, paths))[-1] if row["growing"]]

        (grower,) = eventually(growers)
        assert (grower["pid"], grower["name"], grower["application"]) == (pid, HOSTILE[:15], True)
        assert grower["growth"] == grower["recent_rss"][-1] - grower["recent_rss"][0] > 0
        assert (
            json.loads(proclens("ps", os.getpid(), "--format", "json").stdout)[0].keys()
            < grower.keys()
        )
        assert grower["pss"] is None
        assert all(row["pss"] >= row["uss"] > 0 for row in server.get("processes", pss=1))

        machine, own = (server.get(path)["samples"] for path in paths[:2])
        for samples in (machine, own):
            assert all(b["time"] - a["time"] >= 999 for a, b in zip(samples, samples[1:]))
        assert len(machine[-1]["cpus"]) == os.sysconf("SC_NPROCESSORS_ONLN")
        assert machine[-1]["used"] + machine[-1]["available"] == machine[-1]["total"]
        assert machine[0]["idle"] is None and machine[1]["idle"] >= 0
        assert own[0]["cpu"] is None and own[1]["rss"] > own[0]["rss"] and own[1]["minor_faults"]
        assert len(server.get("stats", last=1)["samples"]) == 1


def test_a_process_with_its_mappings_and_pages():
    with serving() as server, growing() as program:
        path = f"processes/{program.pid}"
        assert [machine["host"] for machine in server.get("machines")] == ["local"]
        assert server.get(path, host="local")["heap_tracked"] is True
        assert server.get(f"processes/{os.getpid()}")["heap_tracked"] is False
        maps = server.get(f"{path}/maps")
        (table,) = (m for m in maps if int(m["start"], 16) <= program.table < int(m["end"], 16))
        assert sum(n for _, n in table["resident_runs"]) * table["page_size"] == table["rss"]
        assert table["rss"] >= 3 * MIB
        pages = server.get(f"{path}/pages")
        assert pages["total"] == sum(mapping["rss"] for mapping in maps)
        assert '"load_table"' in json.dumps(pages)
        passing = server.send("POST", f"{path}/pages", status=201)["recording"]
        assert server.get(f"recordings/{passing}")["profile"] == "pages"

        assert "no machine" in server.get(path, status=404, host="elsewhere")["error"]
        for absent in ("99999999", "0", "self"):
            server.get(f"processes/{absent}", status=404)
        for bad in ({"last": "many"}, {"lats": 1}, {"start": -1}):
            server.get(f"{path}/stats", status=400, **bad)
        server.get(f"{path}/pages", status=400, by="colour")
        os.kill(program.pid, signal.SIGKILL)
        eventually(lambda: server.request("GET", f"/api/{path}").status == 410)
        for part in ("stats", "maps", "pages", "sharers"):
            server.get(f"{path}/{part}", status=410)


SHARING = """
import mmap, os, sys
memory = mmap.mmap(-1, 64 << 20)
memory.write(bytes(64 << 20))
if child := os.fork():
    sys.stdin.read()
else:
    memory[: 48 << 20]
    print(os.getppid(), flush=True)
    sys.stdin.read()
"""


def test_sharers_and_a_pid_that_is_used_again():
    with own_machine() as (server, enter):
        with running(*enter, "/usr/bin/python3", "-ISc", SHARING) as (_, pid):
            if not server.get("machines")[0]["sees_sharers"]:
                pytest.skip("lacks a privilege: the kernel hides frame numbers")
            first = server.get(f"processes/{pid}/sharers")[0]
            assert server.get(f"processes/{first['pid']}")["parent_pid"] == pid
            assert 48 * MIB <= first["shared"] < 60 * MIB

        # Within the namespace alone, this sets the next pid.
        again = "echo 499 > /proc/sys/kernel/ns_last_pid; sh -c 'echo $$; exec cat'; exit"
        with running(*enter, "sh", "-c", again) as (process, pid):
            start = server.get(f"processes/{pid}")["start_ticks"]
            process.communicate()
        run("sleep", "0.02")
        with running(*enter, "sh", "-c", again) as (_, next_pid):
            assert next_pid == pid
            assert "its pid is now" in server.get(f"processes/{pid}", status=410)["error"]
            server.get("processes")
            assert server.get(f"processes/{pid}")["start_ticks"] > start
            server.get(f"processes/{pid}/maps", status=410, start=start)
            server.send("POST", "jobs", {"kind": "snapshot", "pid": pid, "start": start}, 410)


@needs_root
def test_what_an_ordinary_user_may_not_read():
    with serving(launcher=proclens_as_ordinary_user()) as server, growing(False) as program:
        path = f"processes/{program.pid}"
        assert "sudo" in server.get(path)["unreadable"]
        assert server.get(f"{path}/stats")["samples"][0]["rss"] > 3 * MIB
        for part in ("maps", "pages", "sharers"):
            assert "sudo" in server.get(f"{path}/{part}", status=403)["error"]
        server.send("POST", "jobs", {"kind": "waits", "pid": program.pid}, status=403)
        with running(*proclens_as_ordinary_user()[:-1], "sh", "-c", "echo $$; exec cat") as (
            _,
            own,
        ):
            assert "root" in server.get(f"processes/{own}/sharers", status=403)["error"]
            job = outcome(server, start_job(server, own, kind="waits", duration="50ms"))
            assert job["state"] == "done" and any("sampl" in line for line in job["log"])


def test_jobs_side_by_side_on_one_process():
    with growing() as program:
        with serving() as server:
            program.tell("g", wait=False)
            orders = [LONG_SERIES, LONG_SERIES, LONG_SERIES, {"kind": "waits", "duration": "1h"}]
            cancelled, deleted, left, waits = (start_job(server, program.pid, **o) for o in orders)
            server.send("POST", "jobs", {"kind": "snapshot", "pid": program.pid}, status=429)
            for job in (cancelled, left):
                await_progress(server, job)
            server.send("DELETE", f"jobs/{deleted}", status=204)
            server.get(f"jobs/{deleted}", status=410)
            server.get("jobs/99", status=404)
            single = start_job(server, program.pid, kind="snapshot", tree=True)
            for job in (cancelled, waits):
                server.send("POST", f"jobs/{job}/cancel")
            ended = [outcome(server, job) for job in (single, cancelled, waits)]
            assert [job["state"] for job in ended] == ["done", "cancelled", "cancelled"]
            abouts = [server.get(f"recordings/{job['recording']}") for job in ended]
            assert [about["recorder"] for about in abouts] == ["snapshot", "snapshot", "waits"]
            assert [job["id"] for job in server.get("jobs")] == [single, waits, left, cancelled]
        # The server has ended in mid-series, and the program goes on.
        program.tell("x")
    saved = sorted(Path("data").rglob("snapshot*.lens"))
    assert len(saved) == 4
    for path in saved:
        assert not json.loads(proclens("report", path, "--format", "json").stdout)["incomplete"]
        assert any("load_table" in stack for stack in folded(path))


def test_a_recording_that_is_deleted_while_its_job_runs_stays_deleted():
    with growing() as program, serving() as server:
        job = start_job(server, program.pid, **LONG_SERIES)
        (listed,) = eventually(lambda: server.get("recordings"))
        server.send("DELETE", f"recordings/{listed['id']}")
        server.get(f"jobs/{job}", status=410)
    assert not list(Path("data").rglob("*.lens*"))


def test_bad_orders_are_refused():
    with serving() as server, growing(False) as program:
        for order, cause in [
            ({"kind": "seris"}, "did you mean 'series'"),
            ({"kind": "snapshot", "count": 2}, "'count'"),
            ({"kind": "series", "interval": 1}, "interval: 1 ns is not from"),
            ({"kind": "series", "count": 10**6}, "count:"),
            ({"kind": "waits", "duration": [1]}, "duration:"),
            ({"kind": "waits", "tree": "yes"}, "tree:"),
            ({"kind": "waits", "path": "/tmp/x"}, "'path'"),
            ({"kind": "waits", "pid": server.process.pid}, "itself"),
        ]:
            assert cause in server.send("POST", "jobs", {"pid": program.pid, **order}, 400)["error"]
        server.send("POST", "jobs", {"kind": "waits"}, status=400)
        server.send("POST", "jobs", {"kind": "waits", "pid": 99999999}, status=404)
        assert server.get("jobs") == []


@pytest.mark.once
@timing_bound
def test_from_a_growing_process_to_the_function_that_leaks():
    with own_machine() as (server, enter):
        with running(*enter, *heap_command(hostile_program())) as (process, pid):
            process.stdin.write("g\n")
            seen = browse("live", server.url, pid=pid)
    assert seen == {"listed": HOSTILE[:15], "heading": HOSTILE[:15], "images": 0}


@pytest.mark.once
@timing_bound
def test_the_button_that_attaches():
    with serving() as server, growing(False) as program:
        program.tell("g", wait=False)
        browse("attach", server.url, pid=program.pid)
