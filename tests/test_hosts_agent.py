"""The agent and its link: the same answers as here, few round trips, and no trust."""

import json
import os
import select
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from pages_support import ROOT, own_namespace, pages, state
from support import BUILD, PROCLENS, PROGRAMS, needs_root, proclens, run, started

AGENT = ["--host", "exec:env"]


def relay(mode, value):
    return ["--host", f"exec:{sys.executable} -S {PROGRAMS}/hosts/relay.py {mode} {value}"]


def stand_in(words):
    return ["--host", f"exec:{sys.executable} -S {PROGRAMS}/hosts/stand_in.py {words}"]


@pytest.mark.parametrize("by", ["process,file,section,symbol", "user,cgroup,program,mapping"])
def test_pages_are_as_here(launcher, by):
    with state(launcher, "family", 3) as (pid, _):
        for metric in "rss", "written":
            here = pages(launcher, by, metric, pid, "--tree")
            assert here[()] and pages(launcher, by, metric, pid, "--tree", *AGENT) == here


@needs_root
def test_sharers_are_as_here():
    with own_namespace() as inside, state(ROOT, "family", 3, before=inside):

        def of_the_page(*options):
            totals = pages([*inside, PROCLENS], "symbol,sharers", "pss", "states", *options)
            return {path: value for path, value in totals.items() if path[:1] == ("hundred",)}

        assert of_the_page()[("hundred",)] == 100
        assert of_the_page(*AGENT) == of_the_page()


@pytest.mark.once
def test_the_agent_for_arm64_answers_alike():
    emulated = stand_in(f"run qemu-aarch64 {BUILD}/assets/agent-aarch64")
    with state(ROOT, "family", 3) as (pid, _):
        here = pages(ROOT, "file,symbol", "rss", pid, "--tree")
        assert pages(ROOT, "file,symbol", "rss", pid, "--tree", *emulated) == here


@pytest.mark.parametrize("page", [16 << 10, 64 << 10])
def test_the_page_size_is_the_machines(page):
    far = stand_in(f"pages {page}")
    assert pages(ROOT, "file,sharers", "rss", 7, *far)[("[heap]",)] == 2 * page
    (row,) = json.loads(proclens("maps", 7, "--format", "json", *far).stdout)
    assert row["rss"] == 2 * page and row["resident_runs"] == [[1, 2]]


def test_ps_is_as_here(launcher):
    with state(launcher, "family", 2) as (pid, _):

        def rows(*options):
            text = run(*launcher, "ps", pid, "--tree", "--format", "json", *options).stdout
            steady = "pid", "name", "command", "user", "threads", "rss", "swap"
            return sorted([row[key] for key in steady] for row in json.loads(text))

        assert len(rows()) == 2 and rows(*AGENT) == rows()


def test_stats_follow_the_machine_and_a_process():
    series = ["stats", "--every", "20ms", "--format", "json", *AGENT]
    sample = json.loads(proclens(*series, "--count", 1).stdout)
    assert sample.keys() == json.loads(proclens(*series[:-2], "--count", 1).stdout).keys()
    with started("cat") as process, started(PROCLENS, *series, process.pid) as tool:
        assert json.loads(tool.stdout.readline())["threads"] == 1
        process.kill()
        process.wait()
        assert "has exited" in tool.stderr.read()
        assert tool.wait() == 0


@needs_root
def test_the_machine_is_the_agents_and_the_agent_is_left_out():
    host = "exec:unshare -upf --mount-proc sh -c 'hostname far; sleep 60 & exec \"$@\"' sh"
    rows = json.loads(proclens("ps", "--format", "json", "--host", host).stdout)
    assert sorted(row["pid"] for row in rows)[0] == 1 and len(rows) == 2
    assert len(pages(ROOT, "process", "vm", "--host", host)) == 2


@needs_root
@pytest.mark.once
@pytest.mark.parametrize("command", [["pages", "--by", "user,file"], ["ps"]], ids=str)
def test_round_trips_do_not_grow_with_processes(folder, command):
    counts = []
    with own_namespace() as inside, ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(state(ROOT, "family", 20, before=inside))
            run(*inside, PROCLENS, *command, *relay("count", folder / "requests"))
            counts.append(len(Path("requests").read_text().split()))
            os.remove("requests")
    assert max(counts) <= 7


@pytest.mark.parametrize("command", ["pages", "maps", "ps"])
def test_a_dropped_link_is_no_missing_process(command):
    result = proclens(command, os.getpid(), *relay("cut", 400), status=1)
    assert "dropped" in result.stderr and "no such process" not in result.stderr
    assert not result.stdout


@pytest.mark.once
def test_a_reply_without_end_is_refused():
    result = proclens("maps", 1, *relay("flood", 2), status=1)
    assert "nonsense" in result.stderr


@pytest.mark.parametrize("command", [["pages", "--by", "file,symbol"], ["maps"], ["ps"]], ids=str)
def test_damaged_replies_do_no_harm(command):
    with state(ROOT, "family", 2) as (pid, _):
        for seed in range(5):
            result = proclens(*command, pid, *relay("scramble", seed), status=None)
            assert result.returncode in (0, 1), result.stderr
            assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr


def test_the_agent_ends_with_its_pipe():
    with started(PROCLENS, "stats", "--every", "20ms", *AGENT) as tool:
        tool.stdout.readline()
        children = Path(f"/proc/{tool.pid}/task").glob("*/children")
        (agent,) = [int(pid) for path in children for pid in path.read_text().split()]
        descriptor = os.pidfd_open(agent)
        tool.kill()
    assert select.select([descriptor], [], [], 60)[0]
    os.close(descriptor)
