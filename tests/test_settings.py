"""The settings and the user's rules, from the command line and from the API."""

import json
import os
import shutil
from pathlib import Path

import lens
import pytest
from support import build, folded, heap, proclens, run
from web import serving

CONFIG = Path("config/proclens/config")


@pytest.fixture(autouse=True)
def own_settings(folder, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))


def write_config(content):
    CONFIG.parent.mkdir(parents=True, exist_ok=True)
    CONFIG.write_bytes(content)


def value_of(name):
    return json.loads(proclens("config", "get", name, "--format", "json").stdout)


def test_set_get_list_and_unset(folder):
    assert value_of("recordings.folder") == f"{folder}/data/proclens/recordings"
    assert not os.listdir()
    proclens("config", "set", "symbols.paths", "a;b", "/c\\d e")
    assert proclens("config", "get", "symbols.paths").stdout == f"{folder}/a;b\n/c\\d e\n"
    listed = json.loads(proclens("config", "--format", "json").stdout)
    assert [row["name"] for row in listed if row["is_set"]] == ["symbols.paths"]
    assert "/c\\d e" in proclens("config", "list").stdout
    proclens("config", "unset", "symbols.paths")
    assert (value_of("symbols.paths"), value_of("programs.dot")) == ([], None)
    for words, message in [
        (["get", "symbols.path"], "symbols.paths"),
        (["set", "recordings.folder", "/a", "/b"], "one too many"),
        (["set", "recordings.folder", CONFIG], "is not a folder"),
        (["set", "programs.dot", "absent"], "is not a program"),
        (["set", "programs.dot"], "takes a setting's name and its value"),
        (["sett"], "unknown action"),
    ]:
        assert message in proclens("config", *words, status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_file_as_an_editor_saves_it_keeps_its_comments_and_its_link(encoding):
    write_config(b"\xef\xbb\xbf# mine\r\n\r\n[Symbols]\r\n# why\r\nPaths = /a; ~/b \r\n")
    CONFIG.write_bytes(CONFIG.read_bytes().decode().encode(encoding))
    CONFIG.rename("dotfile")
    CONFIG.symlink_to(Path("dotfile").resolve())
    assert value_of("symbols.paths") == ["/a", os.path.expanduser("~/b")]
    proclens("config", "set", "symbols.paths", "/c")
    assert value_of("symbols.paths") == ["/c"]
    assert CONFIG.is_symlink()
    assert {"# mine", "# why", "Paths=/c;"} <= set(CONFIG.read_text().splitlines())


@pytest.mark.parametrize(
    "line, cause",
    [
        (b"nonsense", "expected [GROUP]"),
        (b"foldr=/a", "unknown setting 'recordings.foldr'"),
        (b"folder=here", "not an absolute path"),
        (b"folder=/\xff", "UTF-8"),
        (b"folder=/a # why", "a line of its own"),
        (b"folder=/a\\q", "not doubled"),
    ],
)
def test_a_mistake_is_told_with_its_line_and_nothing_is_overwritten(line, cause):
    content = b"# one\n[recordings]\n\n" + line + b"\n[symbols]\npaths=/a"
    write_config(content)
    for words in (["config", "set", "symbols.paths", "/b"], ["maps", os.getpid()]):
        message = proclens(*words, status=1).stderr
        assert f"{CONFIG}:4: " in message and cause in message
    assert CONFIG.read_bytes() == content


@pytest.mark.parametrize("layout", ["build id", "debug file", "unstripped"])
def test_symbol_paths_name_a_stripped_program(layout):
    program = build("views.c")
    run("strip", "-o", "app", program)
    build_id = run("readelf", "-n", "app").stdout.split("Build ID: ")[1].split()[0]
    places = {"build id": f".build-id/{build_id[:2]}/{build_id[2:]}.debug"}
    place = Path("right", {**places, "debug file": "app.debug", "unstripped": "app"}[layout])
    place.parent.mkdir(parents=True)
    shutil.copy(program, place)
    shutil.copytree("right", "wrong", copy_function=lambda _, to: shutil.copy("/bin/true", to))
    proclens("config", "set", "symbols.paths", "wrong")
    assert "render_page" not in heap("./app").by_function("allocated")
    proclens("config", "set", "symbols.paths", "wrong", "right")
    assert "render_page" in heap("./app").by_function("allocated")


def test_the_page_sets_folders_but_only_the_command_sets_a_program():
    lens.write("a.lens", {("main",): 1})
    proclens("config", "set", "programs.dot", "false")
    assert "dot failed" in proclens("report", "a.lens", "--format", "graph", status=1).stderr
    with serving() as server:
        server.send("PUT", "settings", {"symbols.paths": ["/a"]})
        for change, status in [
            ({"programs.dot": "/bin/true"}, 403),
            ({"Programs.Dot": None}, 403),
            ({"recordings.folder": "relative"}, 400),
            ({"recordings.folder": 1}, 400),
            ({"unknown": "/a"}, 400),
        ]:
            server.send("PUT", "settings", {"symbols.paths": None, **change}, status=status)
        server.send("PUT", "settings", {"recordings.folder": "/a\n[programs]\ndot=/bin/true"})
        assert server.get("settings") == json.loads(proclens("config", "--format", "json").stdout)
    assert value_of("symbols.paths") == ["/a"]
    assert value_of("programs.dot") == shutil.which("false")


def test_rules_saved_in_the_page_serve_the_command_line_too():
    lens.write("a.lens", {("main", "parse"): 3})
    with serving("a.lens") as server:
        for bucket in ["First", "Second"]:
            text = f"[{{'name': '{bucket}', 'stacktrace': 'parse'}}]"
            server.send("PUT", "rules/mine", {"text": text})
            assert bucket in str(server.get("recordings/_1/top", rules="mine"))
        assert folded("a.lens", "--rules", "mine") == {("Total", "Second"): 3}
        assert "yours are mine" in proclens("report", "a.lens", "--rules", "min", status=2).stderr
        assert "mine:2:" in server.send("PUT", "rules/mine", {"text": "[\n{]"}, status=400)["error"]
        assert server.get("rules/mine")["text"] == text
        server.send("PUT", "rules/Linux", {"text": text}, status=400)
        server.send("DELETE", "rules/linux", status=403)
        Path("config/proclens/rules/broken.rules").write_text("[")
        listed = [
            (row["name"], row["is_builtin"], bool(row["error"])) for row in server.get("rules")
        ]
        assert listed[2:] == [
            ("heuristic", True, False),
            ("broken", False, True),
            ("mine", False, False),
        ]
        server.send("DELETE", "rules/mine")
        server.get("rules/mine", status=404)
