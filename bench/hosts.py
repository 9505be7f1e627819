"""`proclens pages --host` over a slow link, beside the same look taken locally; and the agent."""

import json
import os
import shlex
import time

from measure import PROCLENS, WORKLOADS, Command, CommandFailed, best_times
from pages import BY_FILE, namespace_with, servers
from table import Row, count, kibibytes, mebibytes, seconds

ROUND_TRIP = 0.05
MEASURES = ["link/time", "link/round-trips", "agent/size", "agent/memory"]


def look_remotely(enter, folder):
    """What the link saw, with the time before the agent's first words, and the time after."""
    report = folder / "link.json"
    link = ["/usr/bin/python3", WORKLOADS / "slow_link.py", ROUND_TRIP, report]
    host = f"exec:{shlex.join(map(str, link))}"
    words = [*enter, PROCLENS, *BY_FILE, "--host", host]
    start = time.monotonic()
    wall = Command(words, folder / "run", {"TMPDIR": str(folder)}).times().wall
    seen = json.loads(report.read_text())
    connecting = seen["connected"] - start
    return {**seen, "connecting": connecting, "looking": wall - connecting}


def measure(folder):
    with namespace_with(servers(None)[:3]) as enter:
        first, few = look_remotely(enter, folder), look_remotely(enter, folder)
    with namespace_with(servers(None)) as enter:
        local = [*enter, PROCLENS, *BY_FILE]
        (here,) = best_times(Command(local, folder / "run"))
        looks = [look_remotely(enter, folder) for _ in range(5)]
        view = Command([*local, "--metric", "rss", "--format", "json"], folder / "run").output()
    best = min(looks, key=lambda look: look["looking"])
    remark = (
        f"the peer is the bound, for {seconds(here.wall)} locally; {mebibytes(best['bytes'])} came;"
        f" connecting adds {seconds(best['connecting'])}, at first {seconds(first['connecting'])}"
    )
    yield Row("hosts/link/time", best["looking"], here.wall + 0.5, seconds, 1, remark=remark)
    trips = best["round_trips"], few["round_trips"]
    yield Row("hosts/link/round-trips", *trips, count, 1, remark="300 processes, against 30")
    yield Row("hosts/agent/size", best["size"], 1e6, kibibytes, 1, remark="the peer is the bound")
    inspected, peak = json.loads(view)["total"], max(look["peak"] for look in looks)
    remark = f"the peer is the bound, for {mebibytes(inspected)} inspected"
    yield Row("hosts/agent/memory", peak, inspected / 100 + 5e6, mebibytes, 1, remark=remark)


def rows(selection, folder):
    if not any(f"hosts/{name}" in selection for name in MEASURES):
        return
    if os.geteuid() != 0:
        raise CommandFailed("the hosts rows need root, for a PID namespace and frame numbers")
    yield from (row for row in measure(folder) if row.name in selection)
