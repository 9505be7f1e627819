"""Saved hosts, their settings, and `proclens devices`."""

import json
import os
import shutil
from pathlib import Path

import pytest
from hosts import write_program
from support import build, proclens, run, started

CONFIG = Path("config/proclens/config")


@pytest.fixture(autouse=True)
def own_settings(folder, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("TMPDIR", str(folder))


def devices(*columns):
    rows = json.loads(proclens("devices", "--format", "json").stdout)
    return {row["host"]: tuple(row[column] for column in columns) for row in rows}


def test_saving_using_and_forgetting(monkeypatch):
    address = f"exec:{shutil.which('env')} 'PATH={os.defpath}' A=\\;"
    monkeypatch.setenv("PATH", "/absent")
    assert devices("kind", "name") == {None: ("local", os.uname().nodename)}
    proclens("devices", "save", "self", "ssh://box")
    proclens("config", "--host", "self", "set", "symbols.paths", "/a")
    proclens("devices", "save", "SELF", address)
    assert devices("kind", "address", "state")["self"] == ("exec", address, None)
    assert address in proclens("devices", "--format", "csv").stdout
    assert proclens("config", "--host", "self", "get", "symbols.paths").stdout == "/a\n"
    assert proclens("config", "get", "symbols.paths").stdout == ""
    assert str(os.getpid()) in proclens("ps", os.getpid(), "--host", "self").stdout
    proclens("devices", "forget", "self")
    assert list(devices()) == [None] and CONFIG.read_text().strip() == ""


@pytest.mark.parametrize(
    "words, status, reason",
    [
        ("devices save a]b ssh://box", 2, "cannot name a host"),
        ("devices save ssh://box a", 2, "the name first"),
        ("devices save a box", 2, "did you mean ssh://box?"),
        ("devices forget a", 1, "no saved host"),
        ("config --host a set rules linux", 1, "no saved host"),
        ("config --host a set rules absent", 1, "absent"),
        ("config --host a set programs.ssh /bin/true", 2, "unknown setting of a host"),
        ("config set address ssh://box", 2, "unknown setting"),
    ],
)
def test_mistakes(words, status, reason):
    assert reason in proclens(*words.split(), status=status).stderr
    assert not CONFIG.exists()


def test_hosts_written_by_hand():
    CONFIG.parent.mkdir(parents=True)
    CONFIG.write_bytes(b"\xef\xbb\xbf[Host DB]\r\nAddress = ssh://db \r\nRules=linux\r\n")
    proclens("config", "--host", "db", "set", "rules", "android")
    assert devices("address")["DB"] == ("ssh://db",)
    assert proclens("config", "--host", "ssh://db", "get", "rules").stdout == "android\n"
    for text, reason in {
        "[host a]\nrules=linux\n": "[host a] has no address",
        "[host a]\naddress=adb://\n[host A]\n": ":3: the host A is saved twice",
        "[host a]\nadress=adb://\n": ":2: unknown setting of a host 'adress'",
    }.items():
        CONFIG.write_text(text)
        assert reason in proclens("devices", status=1).stderr


def test_a_hosts_symbol_paths_and_rules_take_effect():
    Path("symbols").mkdir()
    shutil.copy(build("android.c"), "symbols/app")
    run("strip", "-o", "app", "symbols/app")
    proclens("devices", "save", "self", "exec:env")
    with started("./app") as app:
        app.stdout.readline()
        look = ["pages", app.pid, "--host", "self"]
        by_symbol = [*look, "--by", "symbol", "--metric", "rss", "--format", "folded"]
        assert "_start " not in proclens(*by_symbol, "--focus", "^_start$").stdout
        plain = proclens(*look).stdout
        assert "Libraries" not in plain and f"next: proclens pages --host self {app.pid} " in plain
        proclens("config", "--host", "self", "set", "symbols.paths", "symbols")
        proclens("config", "--host", "self", "set", "rules", "linux")
        assert "_start " in proclens(*by_symbol, "--focus", "^_start$").stdout
        assert "Libraries" in proclens(*look).stdout


def test_what_adb_sees(phones):
    proclens("devices", "save", "rooted", phones.root)
    proclens("devices", "save", "lost", "adb://lost")
    assert devices("state", "model") == {
        None: ("ready", None),
        "rooted": ("ready", "Stand In 1"),
        "lost": ("absent", None),
        phones.ordinary: ("ready", "Stand In 1"),
        phones.unauthorized: ("unauthorized", None),
        phones.offline: ("offline", None),
    }
    assert "allow USB debugging" in proclens("devices").stdout


def test_odd_lines_and_a_failure_of_adb():
    Path("list").write_bytes(
        b"List of devices attached\r\n"
        b"adb-R5 (2)._adb-tls-connect._tcp device model:\x1b[2J\xff transport_id:2\r\n"
        b"-s;x         no permissions (user in plugdev group); see [x] usb:1-3\r\n"
    )
    proclens("config", "set", "programs.adb", write_program("adb", "cat list"))
    assert devices("state") == {
        None: ("ready",),
        "adb://adb-R5 (2)._adb-tls-connect._tcp": ("ready",),
        "adb://-s;x": ("no permissions",),
    }
    assert "\\x1b[2J\\xff" in proclens("devices").stdout
    write_program("adb", "echo no daemon >&2; exit 1")
    result = proclens("devices")
    assert "no daemon" in result.stderr and "this one" in result.stdout
