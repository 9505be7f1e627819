"""How mappings are split into files, segments, sections and symbols."""

import os
import shutil
from collections import Counter

import pytest
from pages_support import PAGE, by_start, is_root, kernel_figures, pages, state, states
from support import build, build_library, needs_root, run, skip_unless_allowed

THROUGH_AGENT = True

LAYOUTS = {
    "bfd": ["-fuse-ld=bfd"],
    "old bfd": ["-fuse-ld=bfd", "-Wl,-z,noseparate-code,-z,max-page-size=0x200000"],
    "gold": ["-fuse-ld=gold"],
    "lld": ["-fuse-ld=lld"],
    "lld 64k": ["-fuse-ld=lld", "-Wl,-z,max-page-size=0x10000"],
    "mold": ["-fuse-ld=mold"],
}
DATA = {
    ("LOAD rw-", ".data", "plain_data"): 5000,
    ("LOAD rw-", ".data", "hidden"): 700,
    ("LOAD rw-", ".data", "store::Pool<int>::items"): 300,
    ("LOAD rw-", ".bss", "zeroed"): 50000,
    ("RELRO", ".data.rel.ro", "relocated"): 320,
}


def library(*flags):
    return build_library("pages/library.cpp", "-Wl,--as-needed", *flags)


def data_of(launcher, pid, path, metric="written"):
    totals = pages(launcher, "file,segment,section,symbol", metric, pid)
    return {key: totals[(str(path), *key)] for key in DATA if (str(path), *key) in totals}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_loaded_twice_and_mapped_as_data(launcher, layout):
    path = library(*LAYOUTS[layout])
    with state(launcher, "files", path, path, f"data:{path}") as (pid, _):
        for metric in "vm", "rss", "written":
            assert data_of(launcher, pid, path, metric) == {key: 2 * DATA[key] for key in DATA}
        tiles = pages(launcher, "mapping,file,segment,section,symbol", "vm", pid)
        assert by_start(tiles) == kernel_figures(pid, "Size")
        as_data = pages(launcher, "file,section", "rss", pid)[(str(path), "[mapped as data]")]
    assert as_data == -(-path.stat().st_size // PAGE) * PAGE


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-static", "-w"], ["-fuse-ld=lld"]], ids=str)
def test_bss_past_the_files_last_page(launcher, flags):
    program = build("pages/states.c", *flags)
    with state(launcher, "family", 1, program=program) as (pid, _):
        row = (str(program), ".bss", "large_bss")
        assert pages(launcher, "file,section,symbol", "vm", pid)[row] == 64 * PAGE
        assert pages(launcher, "file,section,symbol", "rss", pid)[row] == PAGE


def test_symbols_from_a_separate_debug_file(launcher, folder):
    path = shutil.copy(library(), folder)
    run("objcopy", "--only-keep-debug", path, "kept.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=kept.debug", path)
    with state(launcher, "files", path) as (pid, _):
        assert data_of(launcher, pid, path) == DATA
        os.remove("kept.debug")
        assert {key[2] for key in set(DATA) - set(data_of(launcher, pid, path))} == {"hidden"}


def test_a_replaced_library_never_gets_the_new_ones_names(launcher, folder):
    path = shutil.copy(library(), folder)
    with state(launcher, "files", path) as (old, _):
        os.remove(path)
        shutil.copy(library("-DOWN_NAME=newer"), path)
        with state(launcher, "files", path) as (new, _):
            totals = pages(launcher, "file,symbol", "written", new, old)
    (other,) = {row[0] for row in totals if row and row[0].startswith(f"{path} (deleted")}
    assert totals[(path, "newer")] == 5000 and (other, "newer") not in totals
    if is_root(launcher):
        assert totals[(other, "plain_data")] == 5000
    else:
        assert totals[(other, "[file not readable]")] == totals[(other,)]


def test_a_deleted_executable_keeps_its_symbols(launcher, folder):
    program = shutil.copy(states(), folder)
    with state(launcher, "family", 1, program=program) as (pid, _):
        os.remove(program)
        assert pages(launcher, "file,symbol", "rss", pid)[(program, "hundred")] == 100


def in_mount_namespace(script):
    skip_unless_allowed("unshare", "-m", "true")
    return ["unshare", "-m", "sh", "-ec", f'{script}; exec "$@"', "sh"]


@needs_root
@pytest.mark.parametrize("kind", ["tmpfs", "overlay"])
def test_two_files_at_one_path_in_two_mount_namespaces(launcher, folder, kind):
    for name in "lower", "upper", "here":
        os.mkdir(name)
    path = folder / "here" / "lib.so"

    def holding(name):
        source = library(f"-DOWN_NAME={name}")
        script = {
            "tmpfs": f"mount -t tmpfs none here; cp {source} {path}",
            "overlay": "mount -t tmpfs none lower; mount -t tmpfs none upper; "
            f"cp {source} lower/lib.so; mount -t overlay -o lowerdir=upper:lower none here",
        }[kind]
        return state(launcher, "files", path, before=in_mount_namespace(script))

    shutil.copy(library("-DOWN_NAME=outside"), path)
    with holding("first") as (one, _), holding("second") as (other, _):
        totals = pages(launcher, "file,symbol", "written", one, other)
    found = {row[1]: row[0] for row, value in totals.items() if row[1:] and value == 5000}
    assert set(found) == {"first", "second"}
    assert found["first"] == str(path) and found["second"].startswith(f"{path} (inode ")


def test_awkward_names(launcher, folder):
    sizes = {"two words": 1, "new\nline": 2, "kept (deleted)": 3, "gone": 4, "a;b\x1b[0m": 5}
    for name, size in sizes.items():
        (folder / name).write_bytes(b"x" * size * PAGE)
    with state(launcher, "names", *(f"data:{folder / name}" for name in sizes)) as (pid, _):
        os.remove("gone")
        text = run(*launcher, "pages", pid, "--metric", "rss", "--format", "folded").stdout
        overview = run(*launcher, "pages", pid, "--limit", 0).stdout
    rows = Counter()
    for line in text.splitlines():
        path, value = line.rsplit(" ", 1)
        process, file = path.split(";")
        assert process == rf"a) S 1\x0a( (pid {pid})"
        rows[file.removeprefix(f"{folder}/")] += int(value) // PAGE
    names = ["two words", r"new\x0aline", "kept (deleted)", "gone", r"a\x3bb\x1b[0m"]
    assert [rows[name] for name in names] == [1, 2, 3, 4, 5]
    assert rows["/memfd:my buffer"] == 3 and rows["/SYSV00000000"] == 5
    assert "\x1b" not in overview and r"new\x0aline" in overview


def test_a_damaged_elf_file_is_still_tiled(launcher, folder):
    original = library().read_bytes()
    names = []
    for offset in range(16, 64 + 56 * 8, 8):
        names.append(folder / f"damaged{offset}")
        names[-1].write_bytes(original[:offset] + b"\xff" * 8 + original[offset + 8 :])
    with state(launcher, "files", *(f"data:{name}" for name in names)) as (pid, _):
        tiles = pages(launcher, "mapping,section,symbol", "vm", pid)
        assert by_start(tiles) == kernel_figures(pid, "Size")
