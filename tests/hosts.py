"""Other machines for --host: a real sshd, and the real adb with stand-in phones.

Each listens in a network namespace of its own. The fixtures put an `ssh` or an `adb` that enters it
first in PATH, so proclens runs as ever.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import NOBODY, ROOT, build, run, skip_unless_allowed

PASSWORD = "open sesame"
# Whatever becomes of the tests, a server ends when they let go of its stdin.
UNTIL_STDIN_ENDS = '"$@" </dev/null & read -r _; kill $!'


def write_program(path, script):
    path = Path(path).absolute()
    path.parent.mkdir(0o755, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@contextmanager
def held(*command):
    """A command that ends with its stdin. Its stdout and stderr are one pipe."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([str(word) for word in command], text=True, **pipes) as process:
        yield process


def await_line(process, text):
    said = ""
    while text not in (line := process.stdout.readline()):
        assert line, said
        said += line


@contextmanager
def private_network(client, *options):
    """Gives a folder, whose bin/CLIENT runs inside, and the words that run anything there."""
    skip_unless_allowed("unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "true")
    script = "busybox ip link set lo up && echo up && read -r _"
    with tempfile.TemporaryDirectory(prefix="proclens-host-") as name:
        os.chmod(name, 0o755)
        with held("unshare", "--net", "sh", "-c", script) as holder:
            await_line(holder, "up")
            enter = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
            words = [*enter, *(word.format(name) for word in options)]
            write_program(f"{name}/bin/{client}", f'exec {shlex.join(words)} "$@"')
            yield Path(name), enter


def configure_ssh(folder):
    for key in "host_key", "user_key":
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    (folder / "tmp").mkdir()
    (folder / "tmp").chmod(0o1777)
    (folder / ".cshrc").write_text("printf 'Welcome, and no end of line'\n")
    hashed = run("busybox", "mkpasswd", "-m", "sha512", PASSWORD).stdout.strip()
    users = [("root", 0, "sh"), ("guest", NOBODY, "tcsh"), ("sshd", NOBODY - 1, "false")]
    (folder / "passwd").write_text(
        "".join(f"{name}:{hashed}:{uid}:{uid}::{folder}:/bin/{sh}\n" for name, uid, sh in users)
    )
    (folder / "sshd_config").write_text(
        f"""ListenAddress 127.0.0.1:22
        ListenAddress [::1]:2222
        HostKey {folder}/host_key
        AuthorizedKeysFile {folder}/user_key.pub
        StrictModes no
        PidFile none
        SetEnv TMPDIR={folder}/tmp
        """
    )
    (folder / "known_hosts").write_text("box " + (folder / "host_key.pub").read_text())
    (folder / "ssh_config").write_text(
        f"""Host box asking stranger
        HostName 127.0.0.1
        Host asking
        PubkeyAuthentication no
        Host stranger
        HostKeyAlias stranger
        UserKnownHostsFile /dev/null
        Host *
        HostKeyAlias box
        UserKnownHostsFile {folder}/known_hosts
        IdentityFile {folder}/user_key
        IdentityAgent none
        KexAlgorithms curve25519-sha256
        RequestTTY force
        """
    )


@pytest.fixture(scope="session")
def ssh_server():
    with private_network("ssh", shutil.which("ssh"), "-F", "{}/ssh_config") as (folder, enter):
        configure_ssh(folder)
        script = f"""mount -t tmpfs -o mode=755 run /run && mkdir /run/sshd &&
            mount --bind {folder}/passwd /etc/passwd || exit
            {UNTIL_STDIN_ENDS}"""
        server = ["/usr/sbin/sshd", "-D", "-e", "-f", folder / "sshd_config"]
        with held(*enter, "unshare", "--mount", "sh", "-c", script, "sh", *server) as process:
            await_line(process, "listening")
            with subprocess.Popen(["cat"], stdin=process.stdout, stdout=subprocess.DEVNULL):
                yield SimpleNamespace(folder=folder, root="ssh://box", ordinary="ssh://guest@box")
                process.stdin.close()


@pytest.fixture
def sshd(ssh_server, monkeypatch):
    """`root` and `ordinary` are hosts that see this machine's processes and files.

    The latter's login shell is tcsh, and prints a banner. ssh://asking wants PASSWORD, and
    ssh://stranger has an unknown key.
    """
    monkeypatch.setenv("PATH", str(ssh_server.folder / "bin"), prepend=":")
    return ssh_server


@pytest.fixture(scope="session")
def adb_server():
    real = ["env", "-i", "HOME={}", "TMPDIR={}", shutil.which("adb", path=os.defpath)]
    with private_network("adb", *real) as (folder, enter), ExitStack() as stack:
        adb = folder / "bin/adb"
        (folder / "root").mkdir()
        apart = [*enter, "unshare", "--mount", "--pid", "--fork"]
        phone = [sys.executable, ROOT / "tests/phone.py", folder / "root", build("android.c")]
        await_line(stack.enter_context(held(*apart, *phone)), "listening")
        # The server would claim any phone that is plugged in.
        script = f"""[ ! -d /dev/bus/usb ] || mount -t tmpfs none /dev/bus/usb || exit
            {adb} start-server </dev/null && echo serving && read -r _"""
        await_line(stack.enter_context(held(*apart, "sh", "-c", script)), "serving")
        for serial in "emulator-5554", "emulator-5556":
            run(adb, "-s", serial, "wait-for-device")
        yield SimpleNamespace(
            folder=folder,
            ordinary="adb://emulator-5554",
            root="adb://emulator-5556",
            unauthorized="adb://emulator-5558",
            offline="adb://emulator-5560",
        )


@pytest.fixture
def phones(adb_server, monkeypatch):
    """`ordinary` and `root` are one phone, whose processes are phone.PROCESSES."""
    monkeypatch.setenv("PATH", str(adb_server.folder / "bin"), prepend=":")
    return adb_server
