"""The server's recordings, the pages of recordings and settings, and the format html."""

import base64
import gzip
import json
import os
import re
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lens
import pytest
from support import PROCLENS, eventually, proclens, started, timing_bound, wait_until_asleep
from web import HOSTILE, browse, serving

pytestmark = pytest.mark.usefixtures("folder")

STORE = Path("data/proclens/recordings")
STACKS = {("main", "parse"): 3000, ("main", HOSTILE): 1000, ("main", "</script><!--"): 500}
STRACE = 'execve("/bin/true", ["true"], 0x0 /* 1 var */) = 0\n+++ exited with 0 +++\n'


def stored(name, stacks=STACKS, **options):
    STORE.mkdir(parents=True, exist_ok=True)
    lens.write(STORE / name, stacks, **options)
    return STORE / name


def rows(server):
    return {row["id"]: row for row in server.get("recordings")}


def upload(server, content, name, status=201):
    return server.send("POST", "recordings", content, status=status, name=name)


def record_series(path, count):
    with started("sleep", "100") as sleeper:
        wait_until_asleep(sleeper.pid)
        proclens("snapshot", sleeper.pid, "--every", "10ms", "--count", count, "-o", path)


def test_the_list_has_regular_files_alone_and_says_what_is_damaged():
    whole = stored("é <b>.lens", command=(HOSTILE,)).read_bytes()
    record_series(STORE / "series.lens", 3)
    (STORE / "cut.lens").write_bytes(whole[:-100])
    (STORE / "notes.txt").write_text("not a recording")
    lens.write("outside.lens", STACKS)
    (STORE / "link.lens").symlink_to(Path("outside.lens").resolve())
    os.mkfifo(STORE / "pipe.lens")
    with serving() as server:
        listed = rows(server)
        odd = "~C3~A9~20~3Cb~3E"
        assert listed.keys() == {odd, "series", "cut"}
        assert (listed[odd]["name"], listed[odd]["size"]) == ("é <b>.lens", len(whole))
        assert (listed[odd]["recorder"], listed[odd]["command"]) == ("heap", f"'{HOSTILE}'")
        assert (listed["series"]["command"], len(listed["series"]["snapshots"])) == ("sleep 100", 3)
        assert "cut short" in listed["cut"]["error"]
        assert "cut short" in server.get("recordings/cut", status=422)["error"]
        download = server.request("GET", f"/api/recordings/{odd}/download")
        assert download.body == whole
        assert download.headers["Content-Disposition"].endswith("''%C3%A9%20%3Cb%3E.lens")
        for name in ["link", "pipe", "notes.txt", "link/download", "pipe/download"]:
            server.get(f"recordings/{name}", status=404)
        server.send("DELETE", "recordings/link", status=404)


def test_listing_skips_long_columns_and_clients_share_one_reading():
    size = 4 << 20
    STORE.mkdir(parents=True)
    lens.write_chunks(STORE / "big.lens", [(2, bytes(size)), (1, lens.zstd(lens.content(STACKS)))])
    with serving() as server:

        def bytes_read():
            return int(Path(f"/proc/{server.process.pid}/io").read_text().split()[1])

        before = bytes_read()
        assert rows(server)["big"]["recorder"] == "heap"
        assert bytes_read() - before < size / 10
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(server.get, ["recordings/big"] * 8))
        assert {answer["title"] for answer in answers} == {"program"}
        assert size < bytes_read() - before < 2 * size


def test_a_recording_is_read_again_when_it_has_grown():
    path = stored("other.lens").with_name("a.lens")
    with serving() as server, started("sleep", "100") as sleeper:
        wait_until_asleep(sleeper.pid)
        with started(PROCLENS, "snapshot", sleeper.pid, "--every", "20ms", "-o", path):
            eventually(path.exists)
            first = len(server.get("recordings/a")["snapshots"])
            eventually(lambda: len(server.get("recordings/a")["snapshots"]) > first + 1)
            assert not rows(server)["a"]["is_finished"]
            Path("copy.lens").write_bytes(server.get("recordings/a/download"))
        proclens("report", "copy.lens", "--snapshot", first + 1)


def test_a_deleted_recording_is_gone_and_a_given_one_stays():
    doomed, kept = stored("doomed.lens"), stored("kept.lens")
    for pid in (100, 101):
        Path(f"log.{pid}").write_text(STRACE)
    with serving(kept, "log.100", "log.101") as server:
        assert server.url.endswith("#/recordings")
        assert [row["name"] for row in rows(server).values()] == [
            "kept.lens",
            "true",
            "doomed.lens",
        ]
        assert server.get("recordings/_1/download") == kept.read_bytes()
        server.get("recordings/_1", base="doomed", rules="heuristic")
        for name in ["_1", "kept"]:
            server.send("DELETE", f"recordings/{name}", status=403)
        server.send("DELETE", "recordings/doomed")
        server.send("DELETE", "recordings/doomed", status=410)
        server.get("recordings/doomed", status=410)
        server.get("recordings/_1", base="doomed", status=410)
        for path in ["never", "_3", "_passing-1", "_1/nothing"]:
            server.get(f"recordings/{path}", status=404)
        assert upload(server, kept.read_bytes(), "doomed.lens") == {"id": "doomed-2"}
    assert kept.exists() and not doomed.exists()


def test_an_upload_is_converted_and_kept_private():
    lens.write("a.lens", STACKS)
    proclens("report", "a.lens", "-o", "a.pb.gz")
    with serving() as server:
        assert upload(server, Path("a.pb.gz").read_bytes(), "../../.a b.pb.gz") == {
            "id": "a_b.pb.gz"
        }
        upload(server, STRACE, "log")
        assert server.get("recordings/a_b.pb.gz")["title"] == "a_b.pb.gz"
        upload(server, Path("/proc/self/smaps").read_bytes(), "smaps")
        for content, cause in [(b"", "is empty"), (b"hello", "is not a proclens recording")]:
            assert upload(server, content, "x y", 422)["error"].startswith(f"x y {cause}")
        index = json.dumps({"traces": [{"trace": "a", "cwd": "/", "pid": 1}]})
        assert "only names its logs" in upload(server, index, "index", 422)["error"]
        server.send("POST", "recordings", STRACE, status=400)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in [STORE, *STORE.iterdir()]}
    assert modes == {
        "recordings": 0o700,
        **dict.fromkeys(["a_b.pb.gz.lens", "log.lens", "smaps.lens"], 0o600),
    }
    assert HOSTILE in proclens("report", STORE / "a_b.pb.gz.lens", "--format", "top").stdout


def lens_with_source(path):
    Path("secret.c").write_text("int the_secret_line;\n")
    lens.write(path, {(lens.Frame("main", file=str(Path.cwd() / "secret.c"), line=1),): 1})


def test_an_upload_never_shows_sources_even_after_a_move_and_a_restart():
    lens_with_source("a.lens")
    with serving() as server:
        upload(server, Path("a.lens").read_bytes(), "a.lens")
        server.send("PUT", "settings", {"recordings.folder": str(Path.cwd() / "moved")})
        assert rows(server) == {}
    shutil.move(STORE, "moved")
    with serving("a.lens") as server:
        assert server.url.endswith("#/recording/_1")
        assert [row["is_uploaded"] for row in rows(server).values()] == [False, True]

        def shows_source(path):
            return b"the_secret_line" in server.request("GET", f"/api/recordings/{path}").body

        assert shows_source("_1/source?function=main")
        assert not shows_source("a/source?function=main")
        assert not shows_source("_1/source?function=main&base=a")


def lens_with_waits(path, profile):
    content = lens.content(STACKS, metrics=("delay",), recorder="go")
    heap, wanted = (lens.entries([{1: lens.text(name)}])[1:-1] for name in ("heap", profile))
    lens.write_chunks(path, [(1, lens.zstd(content.replace(heap, wanted)))])


def test_the_graphs_of_waits_come_from_the_first_file_that_has_them():
    lens.write("heap.lens", STACKS)
    lens_with_waits("block.lens", "block")
    lens_with_waits(stored("other.lens").with_name("io.lens"), "io")
    with serving("heap.lens", "block.lens") as server:
        for path in ["/block", "/io?recording=io"]:
            reply = server.request("GET", path)
            assert reply.headers["Content-Type"] == "image/svg+xml"
            assert b"parse" in reply.body and b"<img" not in reply.body
            assert "script" not in reply.headers["Content-Security-Policy"]
        assert b"parse<" not in server.request("GET", "/block?ignore=parse").body
        for path, status in [("/sched", 404), ("/syscall", 404), ("/io?recording=_1", 400)]:
            assert server.request("GET", path).status == status


def embedded(path):
    """The fixed options, and the text of each answer by its address."""
    found = json.loads(re.search(r'id="answers">(.*?)</script>', Path(path).read_text(), re.S)[1])
    return found["fixed"], {
        address: gzip.decompress(base64.b64decode(answer["gzip"])).decode()
        for address, answer in found["answers"].items()
        if "gzip" in answer
    }


def test_html_has_the_servers_answers_for_the_options_given():
    metrics = ("peak", "live")
    lens.write("new.lens", {path: (size, 7) for path, size in STACKS.items()}, metrics=metrics)
    lens.write("old.lens", {("main", "parse"): (1000, 2)}, metrics=metrics)
    options = ["--base", "old.lens", "--ignore", "script", "--metric", "live"]
    proclens("report", "new.lens", *options, "-o", "a.html")
    fixed, answers = embedded("a.html")
    assert fixed == [["base", "old.lens"], ["ignore", "script"]]
    assert "api/recordings/file/graph?metric=live&profile=heap" in answers
    with serving("new.lens", "old.lens") as server:
        for address, text in answers.items():
            path, _, query = address.replace("/file", "/_1").partition("?")
            reply = server.request(
                "GET", f"/{path}?base=_2&ignore=script&metric=live&{query}".rstrip("&")
            )
            assert reply.body.decode() == text


def test_html_has_no_source_text_and_recorders_write_it():
    lens_with_source("a.lens")
    proclens("report", "a.lens", "--format", "html", "-o", "page")
    assert "the_secret_line" not in str(embedded("page"))
    refusal = proclens("report", "a.lens", "-b", "x", "-o", "b.html", status=2)
    assert "-b does not apply to html" in refusal.stderr
    for words in (["heap", "-o", "c.HTML", "--", "true"], ["pages", os.getpid(), "-o", "c.HTML"]):
        proclens(*words)
        assert json.loads(embedded("c.HTML")[1]["api/recordings/file"])["recorder"] == words[0]


@pytest.mark.once
@timing_bound
def test_the_pages_in_a_browser():
    stored("hostile.lens", command=(HOSTILE,))
    record_series(STORE / "series.lens", 3)
    lens.write("picked.lens", STACKS, command=("picked",))
    lens_with_waits("block.lens", "block")
    with serving("block.lens") as server:
        told = browse("shelf", server.url, hostile=HOSTILE, strace=STRACE, folder=Path.cwd())
        assert rows(server).keys() == {"_1", "series", "picked", "dropped"}
        assert server.get("settings")[0]["value"] == ["/one", "/two"]
    assert told["comparison"] == "#/recording/series/flame?base_snapshot=1&snapshot=3"
    assert told["download"] == "hostile.lens"
    assert told["ruleFault"].startswith("mine:1:")
    assert told["graphFont"].endswith("monospace")


@pytest.mark.once
def test_every_view_of_html_opens_from_a_file():
    record_series("series.lens", 3)
    proclens("report", "series.lens", "--hide", f"</script>{HOSTILE}", "-o", "a.html")
    errors = browse("html", Path("a.html").resolve().as_uri())
    assert {"Flame graph", "Top", "Tree", "Call graph"} <= errors.keys()
    assert not any(errors.values()), errors
