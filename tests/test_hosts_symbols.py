"""Another machine's symbols: by build id here, else fetched once, and never by its paths."""

import os
import re
import shlex
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from hosts import write_program
from snapshots import in_state, snapshot, states
from support import PROCLENS, folded, needs_root, proclens, run, skip_unless_allowed
from test_hosts_agent import relay
from web import serving

pytestmark = [needs_root, pytest.mark.usefixtures("folder", "own_cache")]

AGENT_FETCH = 3


def build_id_path(binary):
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]
    return Path(".build-id", build_id[:2], f"{build_id[2:]}.debug")


def put(source, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, path)


@pytest.fixture
def parts(folder, monkeypatch):
    """`stripped`, with a link to `app.debug`. The other machine has `there/` as our `app/`."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    for name in "app", "there", "their-debug":
        Path(name).mkdir()
    run("objcopy", "--only-keep-debug", states(), "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", states(), "stripped")


@contextmanager
def other_machine(binary):
    """The words that name the program, which runs where the files differ, and its machine."""
    skip_unless_allowed("unshare", "--mount", "true")
    put(binary, "there/app")
    script = 'mount --bind there app; mount --bind their-debug /usr/lib/debug; exec "$@"'
    launcher = ["unshare", "--mount", "sh", "-ec", script, "sh", PROCLENS]
    with in_state(Path("app/app").absolute(), "barely_touched", launcher=launcher) as process:
        enter = shlex.join(["nsenter", "--target", str(process.subject), "--mount"])
        reach = write_program("reach", f'exec {enter} "$@"')
        yield [process.subject, "--host", f"exec:{reach}"]


def use_symbols(folder):
    proclens("config", "set", "symbols.paths", Path(folder).absolute())


def has_names(words):
    recording = snapshot(*words)
    in_stacks = "site_large" in recording.by_leaf("live")
    in_pages = any(path[-1] == "main" for path in folded(recording.path) if path[0] == "file")
    assert in_stacks == in_pages
    return in_stacks


def copies_of(binary):
    content = Path(binary).read_bytes()
    return [path for path in Path("cache").glob("*/hosts/*/*") if path.read_bytes() == content]


def test_a_file_is_fetched_once(parts):
    with other_machine(states()) as words:
        assert has_names(words)
        (copy,) = copies_of(states())
        before = copy.stat()
        assert has_names(words)
    assert copies_of(states()) == [copy] and copy.stat().st_ino == before.st_ino


def test_pages_fetches_files_side_by_side():
    """One fetch at a time would wait for ever."""
    words = [os.getpid(), "--by", "section", "--format", "folded", *relay("pair", AGENT_FETCH)]
    assert ".text" in proclens("pages", *words).stdout


def test_a_fetch_removes_the_oldest_files_of_a_full_cache(parts):
    hosts = Path("cache/proclens/hosts")
    names = ["aa/notes", "aa/01", "bb/02", "aa/03"]
    for day, name in enumerate(names):
        os.truncate(put(os.devnull, hosts / name), 3 << 30)
        os.utime(hosts / name, (day * 86400, day * 86400))
    with other_machine(states()) as words:
        assert has_names(words)
    assert [name for name in names if not (hosts / name).exists()] == ["aa/01"]


@pytest.mark.parametrize("way", ["by-id", "by-name", "debuginfod"])
def test_a_build_that_is_here_is_not_fetched(parts, folder, way, monkeypatch):
    place = build_id_path("stripped")
    served = Path("server/buildid", place.parent.name + place.stem, "debuginfo")
    put("app.debug", {"by-id": "ours" / place, "by-name": "ours/app.debug"}.get(way, served))
    monkeypatch.setenv("DEBUGINFOD_URLS", f"file://{folder}/server")
    Path("ours").mkdir(exist_ok=True)
    use_symbols("ours")
    with other_machine("stripped") as words:
        assert has_names(words)
    assert not copies_of("stripped")


def test_a_debug_file_gives_the_sections_of_the_file_itself(parts):
    def sections(*words):
        proclens("pages", *words, "--by", "file,section", "--metric", "rss", "-o", "pages.lens")
        return {path: size for path, size in folded("pages.lens").items() if "app/app" in path[0]}

    put("app.debug", "ours/app.debug")
    with other_machine("stripped") as words:
        use_symbols("ours")
        there = sections(*words)
        assert len(there) > 10 and there == sections(words[0])
    assert not copies_of("stripped")


@pytest.mark.parametrize("place", ["by-id", "beside"])
def test_the_machines_own_debug_files_are_fetched(parts, place):
    by_id = "their-debug" / build_id_path("stripped")
    put("app.debug", by_id if place == "by-id" else "there/app.debug")
    with other_machine("stripped") as words:
        assert has_names(words)


def test_its_paths_name_no_file_here(parts):
    """Our files at the program's path and at its link would give names, if they were opened."""
    put(states(), "app/app")
    put("app.debug", "app/app.debug")
    put("app.debug", "app/.debug/app.debug")
    with other_machine("stripped") as words:
        assert not has_names(words)


def test_source_is_shown_only_for_a_build_that_is_here(parts):
    def source():
        with serving("snapshot.lens") as server:
            (recording,) = server.get("recordings")
            address = f"recordings/{recording['id']}/source"
            (file,) = server.get(address, function="site_large", profile="heap")["files"]
        return file

    put(states(), "ours/app")
    with other_machine(states()) as words:
        snapshot(*words)
        fetched = source()
        use_symbols("ours")
        snapshot(*words)
        ours = source()
    assert "another machine" in fetched["why_no_text"]
    assert "another machine" not in (ours["why_no_text"] or "")
