"""A stand-in for Android phones: adbd's protocol, over a file system and processes like theirs.

Usage: phone.py FOLDER PROGRAM, as pid 1 of new mount, PID and network namespaces. It prints a line
when it listens, and ends with its stdin. adb's server takes its ports for those of emulators.
"""

import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

SHELL, READ_PROC = 2000, 3009
PORTS = {5555: SHELL, 5557: 0, 5559: "unauthorized", 5561: "offline"}
PROCESSES = {
    "com.example.mailreader": 10123,
    "com.example.mailreader:sync": 10123,
    "com.example.notes": 1010045,
    "com.example.browser:sandboxed_process0": 99001,
    "com.android.phone": 1001,
    "system_server": 1000,
    "zygote64": 0,
    "/system/bin/surfaceflinger": 1000,
    "android.hardware.power@1.0-service": 1000,
    "media.codec": 1046,
}
BANNER = b"device::ro.product.name=standin;ro.product.model=Stand In 1;features=shell_v2"
HEADER, PACKET = struct.Struct("<4sIIIII"), struct.Struct("<BI")
STDIN, STDOUT, STDERR, EXIT, CLOSE_STDIN = range(5)
ENVIRONMENT = {"PATH": "/system/bin:/system/xbin", "HOME": "/", "EXECSHELL": "/system/bin/sh"}


def in_background(work, *arguments):
    def quietly():
        with suppress(OSError):
            work(*arguments)

    thread = threading.Thread(target=quietly, daemon=True)
    thread.start()
    return thread


def mount(*words):
    subprocess.run(["mount", *words], check=True)


def move_in(root, program):
    mount("-t", "tmpfs", "-o", "mode=755", "phone", root)
    os.chdir(root)
    os.umask(0o022)
    for name in "system/bin system/xbin data/local/tmp data/app proc dev usr/lib".split():
        os.makedirs(name)
    mount("-t", "proc", "-o", f"hidepid=2,gid={READ_PROC}", "proc", "proc")
    # Debian's mksh and toybox need its C library.
    mount("--bind", "-o", "ro", "/usr/lib", "usr/lib")
    os.symlink("usr/lib", "lib")
    if os.path.exists("/lib64"):
        shutil.copytree("/lib64", "lib64", symlinks=True)
    Path("dev/null").touch()
    mount("--bind", "/dev/null", "dev/null")
    shutil.copy(shutil.which("mksh"), "system/bin/sh")
    shutil.copy(shutil.which("toybox"), "system/bin/toybox")
    for tool in set(subprocess.check_output(["toybox"], text=True).split()) - {"sh", "su"}:
        os.symlink("toybox", f"system/bin/{tool}")
    shutil.copy(program, "system/bin/app_process64")
    os.chmod(shutil.copy(program, "system/xbin/su"), 0o4755)
    Path("system/build.prop").write_text("ro.build.version.sdk=34\n")
    Path("data/app/base.apk").write_bytes(bytes(1 << 20))
    os.chown("data/local/tmp", SHELL, SHELL)
    os.chmod("data/local/tmp", 0o771)
    os.chroot(".")


def spawn(words, program, user, groups=()):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    identity = {"user": user, "group": user, "extra_groups": groups}
    return subprocess.Popen(words, 0, program, env=ENVIRONMENT, **pipes, **identity)


class Shell:
    """One stream of the service shell,v2. Each WRTE waits for the OKAY of the one before."""

    def __init__(self, send, command, user):
        self.send, self.pending, self.may_write = send, b"", threading.Semaphore()
        self.process = spawn(["sh", "-c", command], "/system/bin/sh", user, [READ_PROC])

    def write(self, kind, data):
        self.may_write.acquire()
        self.send(b"WRTE", PACKET.pack(kind, len(data)) + data)

    def relay(self, kind, pipe):
        while data := pipe.read(1 << 16):
            self.write(kind, data)

    def run(self):
        errors = in_background(self.relay, STDERR, self.process.stderr)
        self.relay(STDOUT, self.process.stdout)
        errors.join()
        self.write(EXIT, bytes([self.process.wait() & 255]))
        self.may_write.acquire()
        self.send(b"CLSE")

    def take(self, data):
        self.pending += data
        while len(self.pending) >= PACKET.size:
            kind, size = PACKET.unpack_from(self.pending)
            end = PACKET.size + size
            if len(self.pending) < end:
                break
            body, self.pending = self.pending[PACKET.size : end], self.pending[end:]
            while kind == STDIN and body:
                body = body[self.process.stdin.write(body) :]
            if kind == CLOSE_STDIN:
                self.process.stdin.close()
        self.send(b"OKAY")

    def hang_up(self):
        self.process.stdin.close()
        self.process.stdout.close()


def talk(connection, user):
    incoming, lock, shells = connection.makefile("rb"), threading.Lock(), {}
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(command, first, second, data=b""):
        magic = int.from_bytes(command, "little") ^ 0xFFFFFFFF
        with lock:
            header = HEADER.pack(command, first, second, len(data), sum(data), magic)
            connection.sendall(header + data)

    while header := incoming.read(HEADER.size):
        command, stream, _, size, _, _ = HEADER.unpack(header)
        data = incoming.read(size)
        if user == "unauthorized" and not (command == b"AUTH" and stream == 3):
            send(b"AUTH", 1, 0, bytes(20))
        elif command == b"CNXN" and user != "offline":
            send(b"CNXN", 0x01000001, 1 << 20, BANNER)
        elif command == b"OPEN" and data.startswith(b"shell,v2") and b"raw:" in data:
            send(b"OKAY", stream, stream)
            shells[stream] = Shell(
                lambda command, data=b"", stream=stream: send(command, stream, stream, data),
                data.rstrip(b"\0").partition(b"raw:")[2],
                user,
            )
            in_background(shells[stream].run)
        elif command == b"OPEN":
            send(b"CLSE", 0, stream)
        elif command == b"OKAY" and stream in shells:
            shells[stream].may_write.release()
        elif command == b"WRTE" and stream in shells:
            in_background(shells[stream].take, data)
        elif command == b"CLSE" and stream in shells:
            shells.pop(stream).hang_up()


def serve(listener, user):
    while True:
        in_background(talk, listener.accept()[0], user)


def main():
    for port, user in PORTS.items():
        in_background(serve, socket.create_server(("127.0.0.1", port)), user)
    move_in(*sys.argv[1:])
    processes = [spawn([name], "/system/bin/app_process64", PROCESSES[name]) for name in PROCESSES]
    assert all(process.stdout.readline() for process in processes)
    print("listening", flush=True)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main()
