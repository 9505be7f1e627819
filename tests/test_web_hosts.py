"""The API and the page on other machines: who may be named, what works there, and lost links."""

import os
import shlex
import shutil
import signal
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest
from growing import MIB
from hosts import write_program
from support import PROCLENS, build, eventually, run, skip_unless_allowed, started
from web import HOSTILE, browse, own_places, serving

pytestmark = pytest.mark.usefixtures("folder")
UNSHARE = ["unshare", "-pf", "--mount-proc", "--uts", "--kill-child"]


def save(name, address):
    run(PROCLENS, "devices", "save", name, address, env=own_places())


def save_script(name, script):
    """Each connection adds the pid of its process group to the file NAME.pids."""
    save(name, f"exec:{write_program(name, f'echo $$ >> {name}.pids; {script}')}")


def connections(name):
    path = Path(f"{name}.pids")
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def listed(server, host):
    return next(machine for machine in server.get("machines") if machine["host"] == host)


@contextmanager
def box():
    """A machine with a hostile name, which runs a program that has one too.

    Gives that program's pid, and the words that enter the machine. The pid is among the last, so
    work that went to the wrong machine should find nothing there.
    """
    skip_unless_allowed(*UNSHARE, "true")
    program = Path(shutil.copy(build("growing.c", "-fno-builtin"), HOSTILE)).resolve()
    script = """cd /proc/sys/kernel && echo "$1" > hostname &&
        echo $(($(cat pid_max) - 500)) > ns_last_pid && "$0"; exit"""
    with started(*UNSHARE, "sh", "-c", script, program, HOSTILE) as process:
        pid = int(process.stdout.readline().split()[0])
        folder = f"/proc/{process.pid}/ns"
        spaces = [
            f"--pid={folder}/pid_for_children",
            f"--mount={folder}/mnt",
            f"--uts={folder}/uts",
        ]
        yield pid, shlex.join(["nsenter", *spaces])


def finished(server, job):
    eventually(lambda: server.get(f"jobs/{job['id']}")["progress"] is None)
    return server.get(f"jobs/{job['id']}")


def count_requests(path, offset):
    data, count = Path(path).read_bytes(), 0
    while offset + 16 <= len(data):
        offset += 16 + struct.unpack_from("<I", data, offset)[0]
        count += 1
    return count


def test_every_live_route_and_snapshots_work_on_another_machine():
    with box() as (pid, enter), serving() as server:
        save_script("box", f'tee sent | {enter} "$@"')
        assert listed(server, "box")["state"] == "idle" and not connections("box")
        facts = server.get("machine", host="box")
        assert (facts["own_name"], facts["jobs"]) == (HOSTILE, ["snapshot", "series"])
        assert listed(server, "box")["state"] == "connected"

        def get(path, most_trips, **parameters):
            offset = os.path.getsize("sent")
            answer = server.get(path, host="box", **parameters)
            # tee may note the request before this one late.
            assert count_requests("sent", offset) <= most_trips + 1, path
            return answer

        _, program, agent = get("processes", 3, pss=1)
        assert (program["pid"], program["name"]) == (pid, HOSTILE[:15]) and program["pss"]
        assert program["application"] and not agent["application"]
        assert get("stats", 1)["samples"][0]["total"] > 0
        assert get(f"processes/{pid}", 3)["executable"].endswith(HOSTILE)
        assert get(f"processes/{pid}/stats", 1)["samples"][0]["rss"] > 0
        resident = sum(mapping["rss"] for mapping in get(f"processes/{pid}/maps", 3))
        assert get(f"processes/{pid}/pages", 8, by="file")["total"] == resident >= 3 * MIB
        assert b'"load_table"' in server.request("GET", f"/api/processes/{pid}/pages?host=box").body
        if facts["sees_sharers"]:
            assert None in [sharer["pid"] for sharer in get(f"processes/{pid}/sharers", 8)]
        server.get(f"processes/{pid}", 410, host="box", start=program["start_ticks"] + 1)
        server.get(f"processes/{pid - 1}", 404, host="box")

        order = {"host": "box", "pid": pid, "kind": "series", "count": 2, "interval": "10ms"}
        job = finished(server, server.send("POST", "jobs", order, 201))
        assert (job["state"], job["host"]) == ("done", "box"), job
        (recording,) = server.get("recordings")
        assert (recording["machine"], len(recording["snapshots"])) == (HOSTILE, 2)
        for kind in "heap", "waits":
            refusal = server.send("POST", "jobs", {"pid": pid, "kind": kind}, 400, host="box")
            assert "only on the server's own machine" in refusal["error"]
        refusal = server.send("POST", "jobs", {**order, "pid": agent["pid"]}, 400)
        assert "its agent" in refusal["error"]
        assert len(connections("box")) == 1


def test_a_request_cannot_choose_a_command_or_an_address():
    marker = f"exec:{write_program('mark', 'touch ran')}"
    save("box", "exec:env")
    with serving("--host", "exec:env env") as server:
        assert server.url.endswith("#/machine?host=" + quote("exec:env env"))
        hosts = [machine["host"] for machine in server.get("machines")]
        assert hosts == ["local", "exec:env env", "box"]
        assert server.get("machine", host="exec:env env")["uid"] == os.geteuid()
        assert server.get("machine", host="exec:env")["host"] == "box"
        for host in marker, "exec:env env env", "adb://", "adb://nothing", "other", "":
            server.get("machine", 404, host=host)
            server.send(
                "POST", "jobs", {"kind": "snapshot", "pid": server.process.pid, "host": host}, 404
            )
            server.send("PUT", "settings", {"rules": "linux"}, 404, host=host)
        server.send("PUT", "settings", {"address": marker}, 403, host="box")
        server.send("PUT", "settings", {"address": None}, 403, host="box")
        server.send("PUT", "settings", {"rules": "linux"}, 403, host="exec:env env")
        assert not Path("ran").exists()

        changed = server.send("PUT", "settings", {"symbols.paths": ["/srv"]}, host="box")
        values = {setting["name"]: setting["value"] for setting in changed}
        assert (values["symbols.paths"], values["address"]) == (["/srv"], "exec:env")
        assert not any(setting["is_set"] for setting in server.get("settings"))
        run(PROCLENS, "devices", "forget", "box", env=own_places())
        server.get("machine", 404, host="box")


def test_a_silent_host_holds_up_nothing_and_its_requests_share_one_attempt():
    os.mkfifo("gate")
    save_script("slow", "read -r words < gate; echo $words >&2; exit 255")
    save("box", "exec:env")
    with ThreadPoolExecutor(25) as pool, serving() as server:
        asks = [pool.submit(server.request, "GET", "/api/stats?host=slow") for _ in range(25)]
        assert eventually(lambda: [ask.result().status for ask in asks if ask.done()]) == [429]
        assert listed(server, "slow")["state"] == "connecting"
        assert server.get("stats") and server.get("stats", host="box")
        assert server.get("recordings") == []
        Path("gate").write_text("no route to it\n")
        assert [b"no route to it" in ask.result().body for ask in asks].count(True) == 24
        assert listed(server, "slow")["state"] == "failed" and len(connections("slow")) == 1
        # The server's end does not wait for an attempt.
        pool.submit(server.request, "GET", "/api/stats?host=slow")
        eventually(lambda: len(connections("slow")) == 2)


def test_a_dropped_link_keeps_the_snapshots_and_is_made_again():
    with box() as (pid, enter), serving() as server:
        save_script("box", f'exec {enter} "$@"')
        order = {"host": "box", "pid": pid, "kind": "series", "count": 10000, "interval": "50ms"}
        job = server.send("POST", "jobs", order, 201)
        eventually(lambda: server.get(f"jobs/{job['id']}")["progress"]["done"])
        os.killpg(connections("box")[0], signal.SIGTERM)
        job = finished(server, job)
        assert job["state"] == "failed" and "the link to box dropped" in job["error"]
        assert server.get(f"recordings/{job['recording']}")["snapshots"]
        assert listed(server, "box")["state"] == "failed"
        assert server.get(f"processes/{pid}", host="box")["pid"] == pid
        assert len(connections("box")) == 2


def test_an_idle_connection_ends(monkeypatch):
    skip_unless_allowed(*UNSHARE, "true")
    monkeypatch.setenv("PROCLENS_IDLE_TIMEOUT", "50ms")
    save_script("box", f'exec {shlex.join(UNSHARE)} "$@"')
    with serving() as server:
        for _ in range(2):
            assert [process["pid"] for process in server.get("processes", host="box")] == [1]
            eventually(lambda: not Path(f"/proc/{connections('box')[-1]}").exists())
            assert listed(server, "box")["state"] == "idle"


@pytest.mark.once
def test_ssh_asks_for_nothing_on_the_servers_terminal(sshd, monkeypatch):
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "never")
    for name in "box", "asking", "stranger":
        save(name, f"ssh://{name}")
    ours, terminal = os.openpty()
    take = "import os, sys; os.open(sys.argv[1], 2); "
    take += "os.execv(sys.argv[2], sys.argv[2:])"
    with open(ours), open(terminal):
        launcher = [sys.executable, "-c", take, os.ttyname(terminal), PROCLENS]
        with serving(launcher=launcher) as server:
            assert Path(f"/proc/{server.process.pid}/stat").read_text().split()[6] != "0"
            assert server.get("machine", host="box")["uid"] == 0
            assert "Permission denied" in server.get("machine", 502, host="asking")["error"]
            assert "Host key verification" in server.get("machine", 502, host="stranger")["error"]


def test_phones_are_listed_show_their_applications_and_keep_settings(phones):
    save("emulator-5556", "exec:env")
    with serving() as server:
        phone = listed(server, phones.ordinary)
        assert (phone["state"], phone["model"]) == ("ready", "Stand In 1")
        assert "unauthorized" in server.get("machine", 502, host=phones.unauthorized)["error"]
        assert listed(server, phones.unauthorized)["state"] == "unauthorized"
        processes = {one["name"]: one for one in server.get("processes", host=phones.ordinary)}
        assert processes["com.example.notes"]["application"]
        assert not processes["surfaceflinger"]["application"]
        pid = processes["com.example.notes"]["pid"]
        assert "adb root" in server.get(f"processes/{pid}", host=phones.ordinary)["unreadable"]

        def rules_of(host):
            passing = server.send("POST", f"processes/{pid}/pages", None, 201, host=host, by="file")
            return server.get(f"recordings/{passing['recording']}")["rules"]

        assert rules_of(phones.root) == "android"
        server.send("PUT", "settings", {"rules": "linux"}, 403, host=phones.root)
        run(PROCLENS, "devices", "forget", "emulator-5556", env=own_places())
        server.send("PUT", "settings", {"rules": "linux"}, host=phones.root)
        assert listed(server, "emulator-5556")["address"] == phones.root
        assert rules_of(phones.root) == "linux"
        server.send("PUT", "settings", {"rules": None}, host=phones.root)
        assert rules_of(phones.root) == "android"


@pytest.mark.once
def test_the_page_chooses_a_machine_retries_and_records_there():
    with box() as (pid, enter), serving() as server:
        first = f"touch tried; echo '{HOSTILE}' >&2; exit 255"
        save_script("box", f'[ -e tried ] || {{ {first}; }}; exec {enter} "$@"')
        seen = browse("hosts", server.url + "#/settings")
    assert seen["failure"] == f"box: cannot connect (status 255): {HOSTILE}"
    assert seen["buttons"] == ["Record growth", "Take a snapshot"]
    assert seen["link"].startswith(f"#/process/{pid}?host=box&start=")
    assert HOSTILE in seen["row"] and seen["images"] == 0
