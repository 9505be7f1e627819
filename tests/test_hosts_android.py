"""Android, through the real adb and a stand-in phone."""

import json

import pytest
from support import proclens, run
from web import serving

APPLICATIONS = {
    "com.example.mailreader": "u0_a123",
    "com.example.mailreader:sync": "u0_a123",
    "com.example.notes": "u10_a45",
    "com.example.browser:sandboxed_process0": "u0_i9001",
    "com.android.phone": "radio",
    "system_server": "system",
}
THROUGH_SU = "exec:adb -s emulator-5554 shell -T su 0"


def processes(host, *options):
    rows = json.loads(proclens("ps", "--host", host, "--format", "json", *options).stdout)
    return {row["name"]: row for row in rows}


def test_ps_shows_applications_and_what_root_would_add(phones):
    rows = processes(phones.ordinary)
    assert {name: row["user"] for name, row in rows.items()} == APPLICATIONS
    assert all(row["rss"] > 1 << 20 and row["pss"] is None for row in rows.values())
    assert {"zygote64", "surfaceflinger", "media.codec"} < set(processes(phones.ordinary, "--all"))
    assert list(processes(phones.ordinary, "flinger")) == ["surfaceflinger"]
    text = " ".join(proclens("ps", "--host", phones.ordinary).stdout.split())
    assert "adb root" in text and "--all" in text
    refused = proclens("maps", "com.example.notes", "--host", phones.ordinary, status=1)
    assert "adb root" in refused.stderr
    pages = proclens("pages", "--host", phones.ordinary, status=None)
    assert "adb root" in " ".join((pages.stdout + pages.stderr).split())
    listed = run("adb", "-s", "emulator-5554", "shell", "ls -ldn /data/local/tmp/*-2000").stdout
    assert listed.split()[:3:2] == ["drwx------", "2000"]


def test_root_sees_the_pages(phones):
    for host in phones.root, THROUGH_SU:
        assert all(row["pss"] > 0 for row in processes(host).values())


@pytest.mark.parametrize("command", ["pages", "snapshot"])
def test_the_android_rules_apply(phones, folder, monkeypatch, command):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    overview = proclens(command, "com.example.notes", "--host", phones.root, "-o", "a.lens").stdout
    for text in overview, proclens("report", "a.lens").stdout:
        assert "\n  Code " in text and "\n    Packages " in text
    with serving("a.lens") as server:
        (recording,) = server.get("recordings")
        assert server.get(f"recordings/{recording['id']}")["rules"] == "android"


def test_adb_refuses(phones):
    for host, reason in {
        phones.unauthorized: "device unauthorized",
        phones.offline: "device offline",
        "adb://": "more than one device",
        "adb://-d $(true)": "device '-d $(true)' not found",
    }.items():
        assert reason in proclens("ps", "--host", host, status=1).stderr
