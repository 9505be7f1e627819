"""--undeclared, on real builds by make and ninja."""

import json
import os
import shutil
from pathlib import Path

import pytest
from files import RECORDING, create, files
from support import PROGRAMS, ROOT, proclens, run

pytestmark = pytest.mark.usefixtures("folder")

RACE, STALE = "race", "stale"


def report(*options, **run_options):
    return proclens("report", RECORDING, "--undeclared", *options, **run_options)


def summary(answer):
    """{(rule, file relative to the current folder): kind}"""
    return {
        (found["rule"], os.path.relpath(found["path"])): RACE if found["race"] else STALE
        for found in answer["findings"]
    }


def findings(*command, **options):
    """Records a build. The answer is complete, and the same from `files` and from `report`."""
    recording = files(*command, options=["--undeclared"], **options)
    answer = json.loads(report("--format", "json").stdout)
    assert answer["notes"] == [] and answer["checked_commands"] > 0
    assert f"{answer['total']} undeclared dependenc" in recording.stderr
    return summary(answer)


def makefile(text, name="Makefile"):
    create(name, text=text.replace("; ", "\n\t"))


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


MAKE_CASES = {
    "plain": ("out: a; cat a b >out", {("out", "b"): STALE}),
    "transitive": ("out: mid; cat a mid >out\nmid: a; cp a mid", {}),
    "order-only": ("out: | mid; cat mid >out\nmid: a; cp a mid", {}),
    "race": ("all: mid out\nout:; cat mid >out\nmid: a; cp a mid", {("out", "mid"): RACE}),
    "own temporaries": ("out: a; cp a tmp; cat tmp >tmp2; mv tmp2 out; cat out", {}),
    "line that writes no target": ("out: a; cp 'b' tmp; mv tmp out", {("out", "b"): STALE}),
    "continued line": ("out:; cat \\\n\t  b; touch out", {("out", "b"): STALE}),
    "one shell": (".ONESHELL:\nout:; cat b >tmp; mv tmp out", {("out", "b"): STALE}),
    "changed prerequisites": ("out: a; cat $? b >out", {("out", "b"): STALE}),
    "pattern": ("all: a.x\n%.x: %; cat $< b >$@", {("a.x", "b"): STALE}),
    "intermediate": ("all: a.2\n%.2: %.1; cat $< a >$@\n%.1: a; cp $< $@", {}),
    "grouped": ("out: x; cat y >out\nx y &: a; cp a x; cp a y", {}),
    "byproduct": ("out: x; cat y >out\nx: a; cp a x; cp a y", {}),
    "double colon": ("out:: a; cat a >>out\nout:: b; cat b >>out", {}),
    "phony always runs": (".PHONY: test\ntest:; cat a", {}),
    "forced": ("out: FORCE; cat a >out\nFORCE:", {}),
    "phony race": (
        ".PHONY: test\nall: mid test\ntest:; cat mid\nmid:; touch mid",
        {("test", "mid"): RACE},
    ),
    "directory": ("all: d d/out\nd:; mkdir d\nd/out:; echo >$@", {("d/out", "d"): RACE}),
    "awaited directory": ("d/2: d/1; echo >$@\nd/1: | d; echo >$@\nd:; mkdir d", {}),
    "directory of each": ("all: d/1 d/2\nd/%:; mkdir -p d; echo >$@", {}),
    "directory in the line": ("all: d/1 d/2\nd/%:; mkdir -p d && echo >$@", {}),
    "made link": ("all: l out\nl:; ln -s a l\nout: a; cat l >out", {("out", "l"): RACE}),
    "awaited link": ("out: l; cat l >out\nl: a; ln -s a l", {}),
    "look in vain": ("all: out mid\nout:; test -e mid || touch out\nmid:; touch mid", {}),
    "vpath": ("VPATH = src\nout: c; cat $< >out", {}),
    "spaces": ("out: with\\ space a; cat 'with space' a >out", {}),
    "symbolic link": ("out: link; cat link >out", {}),
    "script": ("out:; ./script >out", {("out", "script"): STALE}),
    "shell function": ("out: $(shell echo a); cat a >out", {}),
    "response file": ("out: a; $(file >args,a)cat `cat args` b >out", {("out", "b"): STALE}),
    "remade makefile": (
        "out:; cat a.h b >out\ninclude a.mk\na.mk:; touch a.h a.mk",
        {("out", "b"): STALE},
    ),
}


@pytest.mark.parametrize("case", MAKE_CASES)
def test_make_rules(case):
    text, expected = MAKE_CASES[case]
    create("a", "b", "src/c", "with space")
    create("script", text="#!/bin/sh\n")
    os.symlink("a", "link")
    makefile(text + "\n")
    assert findings("make") == expected


@pytest.fixture
def project(folder):
    shutil.copytree(PROGRAMS / "files/project", folder, dirs_exist_ok=True)
    run("chmod", "-R", "a+rwX", folder)


@pytest.mark.usefixtures("project")
def test_correct_recursive_project(launcher):
    assert findings("make", "-j", "2", "OUT=objects", launcher=launcher) == {}
    assert run("app/objects/app").stdout == "42\n"
    Path("library/answer.h").touch()
    assert findings("make", "OUT=objects", launcher=launcher) == {}


PLANTED = {
    "generated header": (
        ("app/Makefile", "$(OUT)/main.o: version.h", ""),
        {("out/main.o", "app/version.h"): RACE},
    ),
    "depfiles not included": (
        ("library/Makefile", "-include", "#"),
        {("out/answer.o", "library/answer.h"): STALE},
    ),
    "library not a prerequisite": (
        ("app/Makefile", "main.o $(ARCHIVE)", "main.o"),
        {("out/app", "library/out/libanswer.a"): STALE},
    ),
    "folders not ordered": (
        ("Makefile", "app: library", ""),
        {("out/app", "library/out/libanswer.a"): RACE},
    ),
}


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize("fault", PLANTED)
def test_fault_planted_in_the_recursive_project(fault):
    change, expected = PLANTED[fault]
    edit(*change)
    assert findings("make") == expected


def test_each_make_has_its_own_directory_and_variables():
    create("sub/a", "sub/b", "sub/c", "sub/d")
    makefile("export A = a\nall:; cd ../sub && $(MAKE) -f rules.mk C=./c out\n", "top/Makefile")
    makefile("first:\nout: $(A) $(B) $(C); cat a b c d >out\n", "sub/rules.mk")
    options = ["--undeclared", "--format", "json", "-q"]
    answer = json.loads(proclens("files", *options, "--", "make", "-Ctop", "B=b").stdout)
    assert summary(answer) == {("out", "sub/d"): STALE} and not answer["incomplete"]


NINJA_RULES = """\
rule run
  command = $line
rule logged
  command = gcc -MMD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
rule unlogged
  command = gcc -MMD -MF $out.d -c $in -o $out
  depfile = $out.d
rule forgetful
  command = gcc -MMD -MF $out.d -c $in -o $out
rule respond
  command = cat `cat $out.rsp` >$out
  rspfile = $out.rsp
  rspfile_content = $in
"""
GENERATE = "build made.h | other.h: run\n  line = touch made.h other.h\n"
NINJA_CASES = {
    "plain": ("build out: run a.c\n  line = cat a.c a.h >out", {("out", "a.h"): STALE}),
    "deps log": ("build out: logged a.c", {}),
    "depfile": ("build out: unlogged a.c", {}),
    "depfile not named": ("build out: forgetful a.c", {("out", "a.h"): STALE}),
    "response file": ("build out: respond a.c", {}),
    "order-only": (GENERATE + "build out: logged b.c || made.h", {}),
    "through a phony": (GENERATE + "build p: phony other.h\nbuild out: logged b.c || p", {}),
    "race": (GENERATE + "build out: logged b.c", {("out", "made.h"): RACE}),
}


@pytest.mark.parametrize("case", NINJA_CASES)
def test_ninja_rules(case):
    text, expected = NINJA_CASES[case]
    create("a.h", text="")
    create("a.c", text='#include "a.h"\n')
    create("b.c", text='#include "made.h"\n')
    create("build.ninja", text=NINJA_RULES + text + "\n")
    if case == "race":
        run("ninja", "made.h")
    assert findings("ninja") == expected


@pytest.mark.parametrize("generator, tool", [("Ninja", "ninja"), ("Unix Makefiles", "make")])
@pytest.mark.once
def test_proclens_own_build(generator, tool):
    for name in ["cmake", "include", "src", "tests/fuzz", "web"]:
        shutil.copytree(ROOT / name, Path("source", name))
    shutil.copy(ROOT / "CMakeLists.txt", "source")
    edit("source/CMakeLists.txt", "-O2 -g", "-O0")
    run("cmake", "-G", generator, "-S", "source", "-B", "build")
    assert findings(tool, "-C", "build", "-j2", "heap") == {}

    create("source/planted.ld", text="planted = 1;\n")
    with open("source/CMakeLists.txt", "a") as lists:
        lists.write("target_link_options(heap PRIVATE ${CMAKE_SOURCE_DIR}/planted.ld)\n")
    assert findings(tool, "-C", "build", "heap") == {("libheap.so", "source/planted.ld"): STALE}


@pytest.fixture
def two_findings(folder):
    create("a", "b\x1b")
    makefile("all: mid out\nout:; cat mid b? >out\nmid: a; cp a mid\n")
    files("make")


@pytest.mark.usefixtures("two_findings")
def test_formats():
    here = os.getcwd()
    text = report().stdout
    assert text.startswith("2 undeclared dependencies in 2 commands\n")
    assert text.index("read mid, made by the rule for mid") < text.index("read b\\x1b")
    assert "$ cat mid b? >out" in text
    assert report("-0").stdout == f"{here}/b\x1b\0{here}/mid\0"
    assert report("--format", "paths", "--ignore", "/b.$").stdout == f"{here}/mid\n"
    assert json.loads(report("--format", "json").stdout)["findings"][0] == {
        "race": True,
        "path": f"{here}/mid",
        "use": "read",
        "rule": "out",
        "directory": here,
        "command": "cat mid b? >out",
        "made_by": "mid",
    }
    assert "--undeclared" in report("--format", "flame", status=2).stderr
    assert "--undeclared" in report("--profile", "outputs", status=2).stderr


@pytest.mark.usefixtures("two_findings")
def test_fail_above_counts_findings():
    report("--fail-above", 2)
    report("--fail-above", 1, status=3)
    files("make", "-B", options=["--undeclared", "--fail-above", 2])
    files("make", "-B", options=["--undeclared", "--fail-above", 1], status=3)


def test_recording_of_no_build():
    files("make", "--version")
    assert "make or ninja" in report(status=1).stderr


def state_of_folder():
    return {path: path.lstat().st_ctime_ns for path in Path().rglob("*")}


def test_asking_changes_nothing():
    create("a")
    makefile("all:; +date >>ran\n", "sub/Makefile")
    makefile(
        "all: own-shell; +date >>ran; $(MAKE) -C sub; : $(shell date >>ran)\n"
        "own-shell: SHELL = /bin/bash\nown-shell:; +date >>ran\n"
        "include made.mk\nmade.mk: a; date >>ran; touch made.mk\n"
        "IGNORED := $(shell touch b) $(shell date >>ran)\n"
    )
    files("make")
    Path("a").touch()
    before = state_of_folder()
    assert report().stdout.startswith("0 undeclared")
    assert state_of_folder() == before


def test_asking_runs_no_recipe():
    """Writing is refused anyway, so these recipes show that they ran by failing to end."""
    hang = "test ! -e asked || sleep 1000"
    makefile(
        f"all: own-shell; +{hang}\nown-shell: SHELL = /bin/bash\nown-shell:; +{hang}\n"
        f"include made.mk\nmade.mk: a; {hang}; touch made.mk\n"
    )
    create("a")
    files("make")
    create("a", "asked")
    assert report(timeout=20).stdout.startswith("0 undeclared")


@pytest.mark.parametrize(
    "argument",
    ["TOOL=./tool", "TOOL=sh tool", "TOOL!=./tool", "X:=$(shell ./tool)", "-EX:=$(shell ./tool)"],
)
def test_report_runs_no_command_that_a_recording_names(argument):
    """The tool would declare the prerequisite, so the finding shows that it did not run."""
    create("a")
    create("tool", text="#!/bin/sh\necho a\n")
    create("Makefile", text="out: $(X) $(TOOL) $(shell $(TOOL))\n\tcat a >out\nsh:\n")
    assert "0 undeclared" in files("make", argument, options=["--undeclared"]).stderr
    answer = json.loads(report("--format", "json").stdout)
    assert summary(answer) == {("out", "a"): STALE}
    assert answer["incomplete"] and "tool" in answer["notes"][0]["text"]


def test_report_takes_make_from_the_path_and_only_a_makefile():
    makefile("out:; touch out\n")
    shutil.copy("Makefile", "notes.txt")
    shutil.copy(shutil.which("make"), "make")
    files("./make")
    create("make", text="#!/bin/sh\nexit 1\n")
    assert report().stdout.startswith("0 undeclared")
    files("make", "-B", "-f", "notes.txt")
    assert "not named like a build file" in report(status=1).stderr


@pytest.mark.once
@pytest.mark.parametrize(
    "text, expected",
    [
        ("all: out mid\nout:; cat mid >out\nmid:; touch mid", {("out", "mid"): RACE}),
        ("all: d/out d\nd/out:; echo >$@\nd:; mkdir d", {("d/out", "d"): RACE}),
        ("out:; cat absent >out", {}),
    ],
)
def test_a_build_that_lost_its_race(text, expected):
    makefile(text)
    files("make", status=2)
    answer = json.loads(report("--format", "json").stdout)
    assert summary(answer) == expected
    assert "the build failed" in answer["notes"][0]["text"]
