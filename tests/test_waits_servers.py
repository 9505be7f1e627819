"""On real servers under load, the first screen of `waits` names the true cause."""

import re

import pytest
from servers import Nginx, Postgres, Redis, running
from support import timing_bound
from waits import needs_bpf, waits_command

pytestmark = [pytest.mark.usefixtures("folder"), needs_bpf, timing_bound]


def overview_of(server, seconds=1):
    """Its sections as {heading: text}, in order."""
    with running(server, waits_command("--")):
        server.load(seconds)
    text = server.output[server.output.index("\nExact: ") :]
    return dict(re.findall(r"^(\w[\w /,]*): (.*(?:\n .*)*)", text, re.M))


def first_cause(sections):
    """Lack of CPU does not count, since it depends on what else the machine runs."""
    return next(name for name in sections if name not in ("Exact", "No CPU", "Running"))


def test_redis_waits_for_its_log_to_reach_the_disk():
    sections = overview_of(Redis())
    assert first_cause(sections) == "I/O"
    _, subject, site = sections["I/O"].splitlines()[:3]
    assert re.search(r"fdatasync on file /.*\.aof  [\d,]+ × ", subject)
    assert "in flushAppendOnlyFile" in site


def test_nginx_waits_for_nothing_but_requests_and_a_cpu():
    sections = overview_of(Nginx())
    idle = sections.get("Idle, set apart") or sections["Mostly idle"]
    assert "[epoll_wait]" in idle and "[rt_sigsuspend]" in idle
    assert "Locks" not in sections and "epoll" not in sections.get("I/O", "")


def test_postgres_waits_for_the_lock_on_a_row():
    sections = overview_of(Postgres())
    assert first_cause(sections) == "Locks"
    _, subject, site = sections["Locks"].splitlines()[:3]
    assert "lock in XactLockTableWait" in subject and "wanted in heap_update" in site
