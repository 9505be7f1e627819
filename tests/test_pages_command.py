"""The command: its groupings, the whole machine, saving, the overview and bad input."""

import itertools
import json
import os
import pwd
import re
import shlex

import pytest
from pages_support import (
    PAGE,
    ROOT,
    is_root,
    kernel_figures,
    own_namespace,
    pages,
    state,
    states,
)
from support import (
    NOBODY,
    folded,
    needs_root,
    proclens,
    proclens_as_ordinary_user,
    run,
    timing_bound,
)

LEVELS = "process file segment section symbol mapping user program cgroup".split()


def test_every_grouping_has_the_same_total(launcher):
    with state(launcher, "family", 2) as (pid, (_, child)):
        expected = sum(sum(kernel_figures(each, "Rss").values()) for each in (pid, child))
        for levels in [*itertools.combinations(LEVELS, 1), LEVELS, LEVELS[::-1]]:
            totals = pages(launcher, ",".join(levels), "rss", pid, "-p", child)
            leaves = [value for path, value in totals.items() if len(path) == len(levels)]
            assert totals[()] == sum(leaves) == expected


def test_user_program_and_cgroup(launcher):
    with state(launcher, "family", 1) as (pid, _):
        _, _, _, path = pages(launcher, "User, PROGRAM ,cgroup", "rss", pid)
        groups = open(f"/proc/{pid}/cgroup").read()
    user = os.geteuid() if is_root(launcher) or os.geteuid() else NOBODY
    assert path[:2] == (pwd.getpwuid(user).pw_name, "states")
    assert f":{path[2]}\n" in groups


@needs_root
def test_sharers_names_processes_that_were_not_chosen(launcher):
    with own_namespace() as enter, state(launcher, "family", 3, "write", before=enter) as (
        _,
        facts,
    ):
        _, reader, writer = facts
        inside, parent = [*enter, *launcher], int(reader) - 1
        totals = pages(inside, "symbol,sharers", "rss", reader, writer)
        assert pages(inside, "sharers", "vm", reader)[()] == pages(inside, "file", "vm", reader)[()]
    pair = f"2 processes: states (pids {parent}, {reader})"
    assert {path[1]: value for path, value in totals.items() if path[:-1] == ("hundred",)} == {
        pair if is_root(launcher) else "[sharers unknown]": 100,
        "[not shared]": 100,
    }


@needs_root
def test_the_whole_machine_counts_those_it_cannot_read(launcher):
    with own_namespace() as enter, state(launcher, "family", 2, before=enter):
        view = json.loads(run(*enter, *launcher, "pages", "--format", "json").stdout)
    names = sorted(child["name"].split()[0] for child in view["root"]["children"])
    assert view["total"] > 0
    assert view["incomplete"] == (not is_root(launcher))
    if is_root(launcher):
        assert names == ["cat", "states", "states"]
    else:
        assert names == ["states", "states"]
        assert view["notes"][0]["text"].startswith("1 process is left out: permission denied")


@needs_root
@timing_bound
def test_processes_that_end_and_pids_that_return_in_mid_scan(launcher):
    with own_namespace() as enter, state(launcher, "churn", before=enter):
        seen = 0
        for _ in range(40):
            run(*enter, "sh", "-c", "echo 10 >/proc/sys/kernel/ns_last_pid")
            for path, value in pages([*enter, *launcher], "process,file", "vm").items():
                if path[1:] and path[1].startswith("/memfd:of "):
                    assert path[0] == f"states (pid {path[1].split()[1]})" and value == 7 * PAGE
                    seen += 1
    assert seen


@needs_root
def test_a_name_means_all_that_have_it():
    with own_namespace() as enter, state(ROOT, "family", 3, before=enter):
        assert len(pages([*enter, *ROOT], "process", "rss", "states")) == 1 + 3


def test_it_saves_only_with_o_and_the_file_gives_the_same_views(launcher, folder):
    with state(launcher, "family", 2) as (pid, (_, child)):
        command = [*launcher, "pages", pid, "--tree", "--by", "file,section"]
        run(*command)
        assert not os.listdir()
        assert "next: proclens report all.lens" in run(*command, "-o", "all.lens").stdout
        run(*command, "--metric", "rss", "--format", "folded", "-o", "view.txt")
        child_rss = sum(kernel_figures(child, "Rss").values())
        against = run(*command, "--base", "all.lens", "--metric", "rss", "--format", "folded")
    saved = proclens("report", "all.lens", "--metric", "rss", "--format", "folded").stdout
    assert saved == open("view.txt").read() and f"{states()};.lonely {2 * PAGE}\n" in saved
    assert sum(folded("all.lens", "--metric", "rss", "--process", child).values()) == child_rss
    assert against.stdout == ""
    assert "ending these 2 processes" in proclens("report", "all.lens").stdout


def test_a_saved_merge_of_symbols_refuses_to_choose_a_process(folder):
    with state(ROOT, "family", 2) as (pid, _):
        proclens("pages", pid, "--tree", "--by", "symbol", "-o", "merged.lens")
    assert folded("merged.lens", "--metric", "rss")[("hundred",)] == 200
    assert "no process" in proclens("report", "merged.lens", "--process", pid, status=2).stderr


def test_a_budget(launcher):
    with state(launcher, "family", 1) as (pid, _):
        command = [*launcher, "pages", pid, "--by", "symbol", "--focus", "^hundred$"]
        run(*command, "--fail-above", 100)
        assert "1 B above" in run(*command, "--fail-above", 99, status=3).stderr


@pytest.mark.parametrize("width", [50, 80, 120])
def test_the_overview_fits_and_its_next_commands_run(launcher, width):
    environment = {**os.environ, "COLUMNS": str(width)}
    with state(launcher, "family", 3) as (pid, _):
        words, screens = ["pages", pid, "--tree"], []
        while "--format" not in words:
            *lines, last = run(*launcher, *words, env=environment).stdout.splitlines()
            assert max(map(len, lines)) <= width
            screens.append("\n".join(lines))
            words = shlex.split(last.removeprefix("next: proclens "))
        assert "written" in run(*launcher, *words).stdout
    assert len(screens) == 3
    assert re.search(r"rss +pss" + (r" +uss +written" if width >= 80 else ""), screens[0])
    assert not re.search(r"unknown  ", screens[0])
    assert f"states (pid {pid})" in screens[0]
    assert ("at least" in screens[0].replace("\n ", "")) != is_root(launcher)


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["4194999"], 1, "no such process: 4194999"),
        (["no-such-name"], 1, "none is named 'no-such-name'"),
        (["SELF", "--by", "fille"], 2, "'file'"),
        (["SELF", "--by", "file,File"], 2, "names file twice"),
        (["SELF", "--by", ","], 2, "needs a level"),
        (["SELF", "--metric", "peak"], 2, "unknown pages metric"),
        (["SELF", "-o", "absent/x.lens"], 1, "absent"),
    ],
)
def test_bad_input(folder, words, status, message):
    words = [os.getpid() if word == "SELF" else word for word in words]
    result = proclens("pages", *words, status=status)
    assert message in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


@needs_root
def test_a_process_that_is_not_ours():
    with state(ROOT, "family", 1) as (pid, _):
        result = run(*proclens_as_ordinary_user(), "pages", pid, status=1)
    assert "belongs to another user" in result.stderr and "sudo" in result.stderr


def test_a_zombie():
    pid = os.posix_spawnp("true", ["true"], {})
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert "zombie" in proclens("pages", pid, status=1).stderr
    os.waitpid(pid, 0)
