"""Reaching a machine: addresses, the place of the agent, ssh, and the terminal."""

import hashlib
import json
import os
import select
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from hosts import PASSWORD, write_program
from support import (
    HANG_SECONDS,
    NOBODY,
    PROCLENS,
    needs_root,
    proclens,
    run,
    skip_unless_allowed,
    started,
)

AGENTS = Path(f"proclens-agent-{os.geteuid()}")
LOOK = ["ps", os.getpid(), "--format", "json", "--host"]
TOOLS = "sh uname mkdir ls chmod cat mv rm".split()


@pytest.fixture(autouse=True)
def own_places(folder, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))


def reach(host):
    assert [row["pid"] for row in json.loads(proclens(*LOOK, host).stdout)] == [os.getpid()]


def refusal(host, status=1):
    result = proclens(*LOOK, host, status=status)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    return result.stderr


def the_agent(folder=AGENTS):
    (agent,) = folder.iterdir()
    assert hashlib.sha256(agent.read_bytes()).hexdigest().startswith(agent.name.split("-")[-1])
    return agent


def with_only(tools, provider="busybox"):
    Path("tools").mkdir()
    for tool in tools:
        Path("tools", tool).symlink_to(shutil.which(provider))
    return f"exec:env -i TMPDIR={Path.cwd()} PATH={Path.cwd()}/tools"


def in_mounts(script):
    """A machine with an empty /tmp, /var/tmp and /dev/shm, and no other place."""
    skip_unless_allowed("unshare", "--mount", "true")
    empty = "for place in /tmp /var/tmp /dev/shm; do mount -t tmpfs none $place; done"
    return f"exec:env -i PATH={os.defpath} unshare --mount sh -ec '{empty}; {script}; exec $0'"


def test_the_agent_is_sent_once_and_again_if_it_was_changed():
    reach("exec:env")
    agent = the_agent()
    first = agent.stat()
    assert AGENTS.stat().st_mode & 0o777 == first.st_mode & 0o777 == 0o700
    reach("exec:env")
    assert agent.stat().st_ino == first.st_ino
    agent.write_bytes(f"#!/bin/sh\ntouch {Path.cwd()}/ran\n".encode().ljust(first.st_size))
    reach("exec:env")
    assert the_agent() == agent and not Path("ran").exists()


def test_several_at_once_and_old_versions():
    AGENTS.mkdir(0o700)
    for age, name in enumerate([*(f"proclens-agent-{age}" for age in range(5)), "part-old"]):
        (AGENTS / name).touch()
        os.utime(AGENTS / name, (1000 - age,) * 2)
    with ExitStack() as stack:
        runs = [stack.enter_context(started(PROCLENS, *LOOK, "exec:env")) for _ in range(4)]
        assert [each.wait() for each in runs] == [0] * 4
    for age in range(2):
        (AGENTS / f"proclens-agent-{age}").unlink()
    the_agent()


@pytest.mark.parametrize("trap", ["link", "open", "file", pytest.param("owner", marks=needs_root)])
def test_a_place_that_someone_prepared_is_passed_over(trap):
    Path("victim").mkdir(0o700)
    if trap == "link":
        AGENTS.symlink_to("victim")
    elif trap == "file":
        os.mkfifo(AGENTS)
    else:
        AGENTS.mkdir(0o700)
        AGENTS.chmod(0o777) if trap == "open" else os.chown(AGENTS, NOBODY, NOBODY)
    reach("exec:env")
    assert not AGENTS.is_dir() or not list(AGENTS.iterdir())


def test_places_that_are_noexec_read_only_or_full():
    spoil = "mount -o remount,noexec /tmp; mount -o remount,size=4k /var/tmp"
    reach(in_mounts(spoil))
    said = refusal(in_mounts(f"{spoil}; mount -o remount,ro /dev/shm"))
    for place, why in ("/tmp", "allows no"), ("/var/tmp", "is full"), ("/dev/shm", "cannot be"):
        assert f"{place}/{AGENTS} {why}" in said


@pytest.mark.parametrize("more", [["head", "sha256sum"], ["dd", "wc"]])
def test_busybox_alone(more):
    host = with_only(TOOLS + more)
    reach(host)
    the_agent().write_text("#!/bin/sh\n")
    reach(host)
    the_agent()


def test_bash_as_sh():
    write_program("bin/sh", "exec bash --posix")
    reach(f"exec:env PATH={Path.cwd()}/bin:{os.defpath}")


def test_what_a_machine_lacks():
    assert "it has no 'rm'" in refusal(with_only(TOOLS[:-1]))
    assert "cannot run sh there: env:" in refusal("exec:env PATH=/absent")
    write_program("bin/uname", '[ "$1" = -m ] && printf "vax\\033[2J\\n" || echo Linux')
    said = refusal(f"exec:env PATH={Path.cwd()}/bin:{os.defpath}")
    assert "no agent for vax\\x1b[2J" in said


@pytest.mark.parametrize(
    "script, reason",
    [
        ("exec yes", "not a shell's answer"),
        ("exec cat /dev/zero", "not a shell's answer"),
        ("exec sh </dev/null", "pass its stdin on"),
        ("printf 'no\\033[2J\\nway\\n' >&2; exit 7", "(status 7): no\\x1b[2J; way"),
        ("read _; read m; while echo ${m#*=} send $(uname -m); do :; done & wc", "nonsense"),
    ],
)
def test_a_peer_that_is_no_shell(script, reason):
    assert reason in refusal(f"exec:{write_program('peer', script)}")


@pytest.mark.once
def test_a_silent_peer(monkeypatch):
    monkeypatch.setenv("PROCLENS_CONNECT_TIMEOUT", "100ms")
    assert "no answer in 100 ms" in refusal("exec:sh -c 'cat >/dev/null; :'")


@pytest.mark.parametrize(
    "host, reason",
    [
        ("box", "did you mean ssh://box?"),
        ("shh://box", "did you mean 'ssh://'?"),
        ("ssh:box", "did you mean 'ssh://'?"),
        ("ssh://", "not a host's name"),
        ("ssh://-oProxyCommand=false", "not a host's name"),
        ("ssh://a@-F", "not a host's name"),
        ("ssh://`true`", "not a host's name"),
        ("ssh://-l@box", "not a user's name"),
        ("ssh://$(true)@box", "not a user's name"),
        ("ssh://box:99999", "not a port"),
        ("exec:", "expected a command"),
        ("exec:env 'a", "quotes closed"),
    ],
)
def test_bad_addresses(host, reason):
    proclens("config", "set", "programs.ssh", "/bin/false")
    assert reason in refusal(host, 2)


def test_names_stay_arguments(monkeypatch):
    recorder = write_program("recorder", 'printf "%s\\n" "$@" >words; exit 1')
    monkeypatch.setenv("PATH", "/absent")
    for program in "ssh", "adb":
        assert f"{program} is not installed" in refusal(f"{program}://box")
        proclens("config", "set", f"programs.{program}", recorder)
    for host, words in {
        "ssh://me@corp@[fe80::1%lo]:22/": ["-l", "me@corp", "-p", "22", "--", "fe80::1%lo"],
        "SSH://::1": ["--", "::1"],
        "adb://-d $(true); x": ["-s", "-d $(true); x", "shell", "-T"],
        f"exec:{recorder} '$HOME; x' *": ["$HOME; x", "*"],
    }.items():
        refusal(host)
        assert Path("words").read_text().splitlines()[-len(words) - 1 :] == [*words, "sh"]


def test_ssh(sshd):
    reach("ssh://root@[::1]:2222")
    reach(sshd.ordinary)
    assert the_agent(sshd.folder / f"tmp/proclens-agent-{NOBODY}").stat().st_uid == NOBODY
    assert "port 23: Connection refused" in refusal("ssh://box:23")


class Terminal:
    def __init__(self, fd, process):
        self.fd, self.process, self.unread = fd, process, b""

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.fd], [], [], HANG_SECONDS)[0], self.unread
            self.unread += os.read(self.fd, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def type(self, text):
        os.write(self.fd, text.encode())


@contextmanager
def on_terminal(*words):
    ours, theirs = os.openpty()
    command = [str(word) for word in ["setsid", "--ctty", PROCLENS, *words]]
    environment = {"PATH": os.environ["PATH"], "NO_COLOR": "1"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen(command, env=environment, **streams) as process:
        try:
            yield Terminal(ours, process)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_ssh_asks_on_the_terminal_and_ctrl_c_then_reaches_proclens_alone(sshd):
    with on_terminal(*LOOK, "ssh://guest@stranger") as terminal:
        terminal.expect("continue connecting")
        terminal.type("no\n")
        terminal.expect("Host key verification failed")
    stats = ["stats", os.getpid(), "--every", "50ms", "--format", "json"]
    with on_terminal(*stats, "--host", "ssh://guest@asking") as terminal:
        terminal.expect("password:")
        terminal.type(PASSWORD + "\n")
        assert PASSWORD not in terminal.expect('"rss"')
        (ssh,) = children_of(terminal.process.pid)
        assert os.tcgetpgrp(terminal.fd) == terminal.process.pid != os.getpgid(ssh)
        terminal.type("\x03")
        assert terminal.process.wait(HANG_SECONDS) in (0, -signal.SIGINT)


def test_ctrl_c_at_the_password(sshd):
    with on_terminal(*LOOK, "ssh://guest@asking") as terminal:
        terminal.expect("password:")
        # ssh misses a signal that comes between its prompt and its read.
        (ssh,) = children_of(terminal.process.pid)
        while "(sleeping)" not in Path(f"/proc/{ssh}/status").read_text():
            os.sched_yield()
        terminal.type("\x03")
        terminal.expect("interrupted")
        assert terminal.process.wait(HANG_SECONDS) == 1


def children_of(pid):
    return [int(word) for word in run("pgrep", "-P", pid).stdout.split()]


@pytest.mark.once
@pytest.mark.parametrize("is_connected", [False, True])
def test_the_transport_ends_when_proclens_is_killed(is_connected):
    os.mkfifo("begun")
    rest = "sh" if is_connected else "sleep 1000"
    host = f"exec:sh -c 'echo $$ >begun; exec {rest}'"
    with started(PROCLENS, "stats", os.getpid(), "--every", "50ms", "--host", host) as process:
        carrier = os.pidfd_open(int(Path("begun").read_text()))
        assert not is_connected or process.stdout.readline()
        process.kill()
        assert select.select([carrier], [], [], HANG_SECONDS)[0]
        os.close(carrier)
