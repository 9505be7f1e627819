"""The recipes for builds, for slow services and for users of older tools."""

import gzip
import json
import os
import re
import shutil
import socket
import tarfile
from pathlib import Path

import pytest
from growing import MIB, growing
from recipes import follow
from servers import free_port
from support import (
    AS_NOBODY,
    PROCLENS,
    PROGRAMS,
    build,
    build_go,
    eventually,
    proclens,
    run,
    skip_unless_allowed,
    started,
    timing_bound,
)

pytestmark = [pytest.mark.usefixtures("folder"), pytest.mark.once]

AS_USER = AS_NOBODY if os.geteuid() == 0 else []


def copy_project():
    for path in (PROGRAMS / "recipes/greeter").iterdir():
        Path(shutil.copy(path, ".")).chmod(0o666)


def check_race(result):
    """Either rule may come first."""
    assert re.search(
        r"1 undeclared dependency.*parallel build.*\n  main.o .*\n"
        r"    (read|did not find) version.h, made by the rule for version.h",
        result.stderr,
        re.S,
    )


@pytest.mark.parametrize("tool", ["make", "ninja"])
def test_a_missing_dependency(tool):
    copy_project()
    with follow("missing-dependency", f"With {tool}") as recipe:
        check_race(recipe.run("--undeclared", status=None))
        recipe.run("version.h")
        assert "0 undeclared dependencies in 3 commands" in recipe.run("--fail-above").stderr


def test_the_smallest_root():
    skip_unless_allowed(*AS_USER, "unshare", "--map-root-user", "--root=/", "true")
    copy_project()
    run("make")
    with follow("missing-dependency", "The smallest root file system") as recipe:
        assert recipe.run("root.tar").stdout == "greeter 1.4: 5 letters\n"
        recipe.run("tar -x")
        assert recipe.run("unshare").stdout == "greeter 1.4: 5 letters\n"
    with tarfile.open("root.tar") as archive:
        names = {Path(member.name).name for member in archive if member.isfile()}
    assert {"greeter", "greeting.txt", "ISO8859-15.so", "libc.so.6"} <= names and len(names) < 10


def test_a_root_with_devices():
    binding = ["--map-root-user", "--mount", "mount", "--rbind", "/dev", "/mnt"]
    skip_unless_allowed(*AS_USER, "unshare", *binding)
    with follow("missing-dependency", "A program that needs /dev or /proc") as recipe:
        outside = recipe.run("redis.tar")
        assert "/dev/urandom is a device" in outside.stderr
        recipe.run("tar -x")
        assert recipe.run("unshare").stdout == outside.stdout != ""


@timing_bound
def test_a_slow_service_in_c():
    with started(*AS_USER, build("recipes/orders.c")) as service:
        assert service.stdout.readline() == "ready\n"
        with follow("slow-service", "In C") as recipe:
            recipe.environment["PID"] = str(service.pid)
            summary = recipe.run("waits").stdout
            assert re.search(
                r"Locks: .*\n.*mutex price_cache.*\n +wanted in look_up_price", summary
            )
            assert re.search(r"read on tcp to 127.0.0.1:.*\n +in query_database", summary)
            assert "Deadlock" not in summary
            assert "query_database" in recipe.run("--focus").stdout


def test_an_event_loop():
    port = free_port()
    with socket.create_server(("127.0.0.1", 0)) as backend:
        address = "127.0.0.1:%d" % backend.getsockname()[1]
        kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        Path("nginx.conf").write_text(
            "daemon off; pid pid; events {} http { access_log off;"
            + "".join(f"{kind}_temp_path {kind};" for kind in kinds)
            + f"server {{ listen 127.0.0.1:{port}; "
            + f"location / {{ proxy_pass http://{address}; }}}}}}"
        )
        options = ["-e", "stderr", "-p", Path.cwd(), "-c", "nginx.conf"]
        with started(*AS_USER, "/usr/sbin/nginx", *options) as nginx, socket.socket() as client:
            eventually(lambda: client.connect_ex(("127.0.0.1", port)) == 0)
            client.sendall(b"GET / HTTP/1.0\r\n\r\n")
            backend.settimeout(60)
            with backend.accept()[0], follow("slow-service", "An event loop") as recipe:
                recipe.environment["PID"] = str(nginx.pid)
                assert f"connections at the end: 1 to {address}" in recipe.run("waits").stdout
                alone = proclens("waits", "-p", nginx.pid, "--duration", "20ms")
                assert "--tree adds them" in alone.stdout


@timing_bound
def test_a_slow_service_in_go_and_its_four_profiles():
    with started(*AS_USER, build_go("recipes/orders.go"), cwd="/") as service:
        with follow("slow-service", "In Go") as recipe:
            recipe.environment.update(ADDRESS=service.stdout.readline().strip(), no_proxy="*")
            recipe.run("curl")
            overview = recipe.run("report").stdout
            assert re.search(r"block: .*\n.*main.lookUpPrice .*mutex", overview)
            assert "main.queryDatabase" in overview and "pprof.sleep" not in overview
            assert "main.queryDatabase" in recipe.run("--focus").stdout
        assert "a Go program" in proclens("waits", "-p", service.pid, "--duration", "20ms").stdout
    with follow("moving-over", "go tool trace") as recipe:
        recipe.run("pprof")
        profile = gzip.decompress(Path("block.pprof").read_bytes())
        assert b"contentions" in profile and b"main.lookUpPrice" in profile
        recipe.run("graph")
        assert "<svg" in Path("sched.svg").read_text()


def test_moving_from_trace_inputs():
    Path("data").mkdir()
    for name in "a.txt", "b.pyc":
        Path("data", name).write_text("four")
    with follow("moving-over", "trace_inputs") as recipe:
        assert recipe.run("files").stdout == ""
        assert recipe.run("paths").stdout == "$DATA/a.txt\n"
        root = json.loads(recipe.run("trace_inputs").stdout)[0]["root"]
        assert root["files"] == [{"path": f"data/{name}", "size": 4} for name in ("a.txt", "b.pyc")]


def test_moving_from_heap_dump_and_exmap():
    with growing() as program:
        with follow("moving-over", "heap_dump", [PROCLENS]) as recipe:
            recipe.environment["PID"] = str(program.pid)
            recipe.run("snapshot")
            dump = json.loads(Path("dump.json").read_text())
            assert dump["allocs"][f"{program.table:x}"]["l"] == 3 * MIB
            assert " main " in recipe.run("--maps").stdout
        with follow("moving-over", "Exmap", [PROCLENS]) as recipe:
            recipe.environment["PID"] = str(program.pid)
            assert re.search(r"libc\.so.*\.text", recipe.run("symbol").stdout, re.S)
            assert "[stack]" in recipe.run("sole_mapped").stdout


def test_moving_from_memory_inspector():
    Path("run").mkdir()
    mapping = dict(start=0x10000, end=0x1FFFF, prot_flags="rw--", mapped_file="/dev/ashmem/x")
    mapping.update(priv_dirty_bytes=8192, priv_clean_bytes=0, resident_pages=[3, 0])
    mapping.update(shared_dirty_bytes=0, shared_clean_bytes=0, mapped_offset=0)
    Path("run/2014-07-02_04-49-10-000000.snapshot").touch()
    Path("run/2014-07-02_04-49-10-000000-mmap.json").write_text(json.dumps([mapping]))
    Path("mmap-ours.py").write_text("[{'name': 'Ours', 'mmap_file': r'^/dev/ashmem'},]")
    port = free_port()
    with follow("moving-over", "memory_inspector") as recipe:
        recipe.environment.update(ARCHIVE="run", PORT=str(port), no_proxy="*")
        recipe.run("old.lens")
        assert re.search(r"Ours +8.00 KiB", recipe.run("--rules").stdout)
        assert "/dev/ashmem/x" in recipe.run("maps").stdout
        assert str(port) in recipe.start("serve").stdout.readline()
        buckets = json.loads(recipe.run("curl").stdout)["buckets"]
        assert {each["name"]: each["total"] for each in buckets}["Shared memory"] == 8192
