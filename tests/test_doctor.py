"""doctor's findings follow what really works."""

import os
import re
import shutil
from pathlib import Path

import pytest
from machine import at_width, refusal, rows, subject_program, unshare
from support import PROCLENS, needs_root, proclens_as_ordinary_user, run

pytestmark = pytest.mark.usefixtures("folder")
NEED_ROOT = ["other-users", "frame-numbers", "map-files"]


@pytest.fixture(autouse=True)
def no_server(monkeypatch):
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)


def findings(*launcher):
    return {row["name"]: row for row in rows(*launcher, "doctor")}


def test_what_fails_has_a_cause_and_a_remedy(launcher, folder, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(folder))
    found = findings(*launcher)
    text = run(*launcher, "doctor", **at_width(80)).stdout
    assert found["files"]["works"]
    assert found["heap"]["works"] and found["pagemap"]["works"] and not found["debuginfod"]["works"]
    assert found["smaps-rollup"]["works"] == Path("/proc/self/smaps_rollup").exists()
    for name, row in found.items():
        assert row["works"] == (row["cause"] is None) == (row["remedy"] is None)
        assert re.search(rf"^{name} +{'yes' if row['works'] else 'no'} ", text, re.MULTILINE)
        assert row["works"] or f"\n  {row['remedy']}\n" in text
    assert "…" not in text and os.listdir() == []


def test_an_ordinary_user_is_sent_to_sudo():
    found = findings(*proclens_as_ordinary_user())
    assert all(found[name]["remedy"].startswith("sudo ") for name in NEED_ROOT)


@needs_root
def test_root_is_judged_by_its_capabilities():
    found = findings(PROCLENS)
    assert all(found[name]["works"] for name in [*NEED_ROOT, "kcmp"])
    found = findings("setpriv", "--bounding-set=-all", PROCLENS)
    assert all(found[name]["remedy"].startswith("docker ") for name in NEED_ROOT)


@pytest.mark.parametrize(
    "scope, cause, remedy",
    [("0", "security policy", "seccomp"), ("1", "Yama", "sudo sysctl"), ("3", "Yama", "reboot")],
)
def test_ptrace_refused(scope, cause, remedy, monkeypatch):
    """A seccomp filter refuses, and a file that only this test sees gives Yama's setting."""
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    script = f"""mount -t tmpfs none /proc/sys/kernel; mkdir /proc/sys/kernel/yama
        echo {scope} > /proc/sys/kernel/yama/ptrace_scope; exec "$@" """
    words = [*unshare("--mount"), "sh", "-ec", script, "sh", subject_program(), "without-ptrace"]
    row = findings(*words, PROCLENS)["ptrace"]
    assert cause in row["cause"] and remedy in row["remedy"]


def test_heap_fails_where_the_profiler_would():
    row = findings("prlimit", "--fsize=100000", PROCLENS)["heap"]
    assert "ulimit -f" in row["cause"]


def test_libc_symbols_missing():
    script = 'test ! -d /usr/lib/debug || mount -t tmpfs none /usr/lib/debug; exec "$@"'
    row = findings(*unshare("--mount"), "sh", "-ec", script, "sh", PROCLENS)["libc-symbols"]
    assert "libc.so" in row["cause"] and "libc6-dbg" in row["remedy"]


def test_debuginfod_is_asked(folder, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", f"file://{folder}/server")
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(folder / "first"))
    assert "no server gave" in findings(PROCLENS)["debuginfod"]["cause"]
    libc = re.search(r"/\S+/libc\.so\S*", run("ldd", PROCLENS).stdout)[0]
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", libc).stdout)[1]
    served = folder / "server" / "buildid" / build_id
    served.mkdir(parents=True)
    shutil.copy(libc, served / "debuginfo")
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(folder / "second"))
    assert findings(PROCLENS)["debuginfod"]["works"]


def test_it_takes_no_operand():
    assert "no operand" in refusal(PROCLENS, "doctor", "heap", status=2)
