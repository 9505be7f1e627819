"""Seeds for the targets: from the tests, from ../shared/data, and from proclens and compilers."""

import gzip
import os
import re
import struct
import subprocess
import sys
import zlib
from contextlib import suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SEPARATOR = b"\n@@\n"
LARGEST = 16 << 10
SAMPLE_TESTS = [*ROOT.glob("tests/test_import_*.py"), ROOT / "tests/test_rules.py"]

PROGRAM = """
namespace space { template <class T> struct Box { T item; T twice(T x) { return x * item; } }; }
int variable[9];
extern "C" void sink(void *);
static inline int inner(int n) { sink(__builtin_alloca(n)); return variable[n]; }
extern "C" int entry(int n) { return space::Box<int>{n}.twice(inner(n)) + inner(n + 1); }
int aligned(int n) { alignas(64) char room[64]; sink(room); return inner(n); }
"""
COMPILERS = ["g++ -gdwarf-4", "g++ -gdwarf-5", "g++ -g -gz", "g++ -g -m32", "clang++ -gdwarf-5"]
LINKING = "-O2 -fPIC -shared -nostdlib -Wl,-e,entry,-z,noseparate-code,-z,norelro,--build-id"

TEXTS = {
    "suppressions": ["# note\r\nleak:^ma*n$\nleak:pars\n", "\ufeffleak:lib*.so\n"],
    "perf-map": [
        "1000 20 py::grow:/srv/app.py\n1020 40 JS:*run /a/b.js:3:9\n1100 8 Builtin:Call\n"
        "\n@@\n0x1010 30 LazyCompile:~ file:///c.mjs:1\n1060 10 RegExp:a+\n"
    ],
    "small": [
        "1.5 GiB",
        "1m30s",
        "10,000",
        "process, File",
        "ssh://user@[::1]:22",
        "http://localhost:80",
        "Bearer token",
        "_ZN5space3BoxIiE5twiceEi.cold",
        "_RNvCs1234_4core3fmt",
        "a.o b\\ c.o: a.c \\\n $$x.h\nx.h:\n",
        "R58 device usb:1-2 product:p model:Pixel_7\n0123 no permissions (user)\n",
        "[host box]\naddress=ssh://box\nrules=android\n",
        "cpu 9 8 7 6 5 4 3 2\ncpu0 1 2 3 4 5 6 7 8\nMemTotal: 900 kB\n",
    ],
}


def run(*command, **options):
    return subprocess.run([str(word) for word in command], capture_output=True, **options).stdout


def record_samples(proclens, folder):
    """Recordings need what this user may do here, so any of them may fail."""
    script = "cat /etc/passwd > copy; ls; sleep 0.05"
    for recorder in ("heap", "files", "waits"):
        run(proclens, recorder, "-o", f"{recorder}.lens", "--", "sh", "-c", script, cwd=folder)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as idle:
        run(proclens, "pages", idle.pid, "-o", "pages.lens", cwd=folder)
    dump = '"$0" snapshot $$ -x --format heap_dump -o blocks; true'
    run(proclens, "heap", "-o", "outer.lens", "--", "sh", "-c", dump, proclens, cwd=folder)
    for form in ("pprof", "folded"):
        run(proclens, "report", "heap.lens", "--format", form, "-o", form, cwd=folder)
    for number, path in enumerate(shared_files("go/*_good") + shared_files("heap/massif/*.2")):
        if path.stat().st_size < LARGEST:
            run(proclens, "report", path, "-o", f"shared-{number}.lens", cwd=folder)


def compile_samples(folder):
    for number, compiler in enumerate(COMPILERS):
        elf = folder / f"{number}.so"
        run(*compiler.split(), *LINKING.split(), "-xc++", "-", "-o", elf, input=PROGRAM.encode())
        for name, sections in (("both", "-j.eh_frame_hdr -j.eh_frame"), ("one", "-j.eh_frame")):
            run("objcopy", "-Obinary", *sections.split(), elf, folder / f"{number}.{name}.frames")


def gather_samples(proclens, folder):
    """Fills a folder with files of every kind."""
    folder.mkdir(parents=True, exist_ok=True)
    compile_samples(folder)
    record_samples(proclens, folder)
    variables = {**os.environ, "FUZZ_SAMPLES": str(folder), "PYTHONPATH": str(HERE)}
    run(
        sys.executable, "-m", "pytest", "-p", "keep_samples", *SAMPLE_TESTS, env=variables, cwd=ROOT
    )


def shared_files(pattern):
    return sorted(path for path in (ROOT.parent / "shared/data").glob(pattern) if path.is_file())


def contents(paths):
    return [path.read_bytes() for path in paths if path.is_file()]


def single_files(samples):
    """A long file is cut, which most formats have to bear anyway."""
    for data in contents([*samples.rglob("*"), *shared_files("**/*")]):
        if not data.startswith((b"SQLite", b"\x7fELF")):
            yield data[:LARGEST]
            with suppress(OSError, EOFError, zlib.error):
                yield gzip.decompress(data)[:LARGEST]


def joined(samples, marker, patterns):
    """For each folder with a `marker`, one part for each pattern."""
    for folder in {path.parent for path in samples.rglob(marker)}:
        parts = [contents(sorted(folder.glob(pattern)))[:1] or [b""] for pattern in patterns]
        yield SEPARATOR.join(part[0] for part in parts)


def families(samples, pattern):
    for folder in {path.parent for path in samples.rglob(pattern)}:
        yield SEPARATOR.join(data[:4000] for data in contents(sorted(folder.glob(pattern))[:4]))


def shrunk_go_trace(data):
    """The first batches of a trace of Go 1.22 or later, each cut short."""
    kept = data[:16]
    header = re.compile(rb"\x01(?:[\x80-\xff]*[\0-\x7f]){3}(?P<size>[\x80-\xff]{9}\0)")
    for batch in list(header.finditer(data))[:24]:
        size = min(sum((byte & 127) << 7 * i for i, byte in enumerate(batch["size"])), 600)
        kept += data[batch.start() : batch.start("size")] + bytes([size & 127 | 128, size >> 7])
        kept += data[batch.end() : batch.end() + size]
    return kept


def go_table(magic):
    header = struct.pack("<I4x8Q", magic, 1, 0, 0x1000, 0, 0, 0, 72, 80)
    runs = bytes([0, 2, 4, 32, 40, 0, 0, 0])
    return header + runs + struct.pack("<4I", 0, 16, 200, 0) + struct.pack("<16xI28x", 1)


def journal(database):
    page = database[:512]
    header = b"\xd9\xd5\x05\xf9\x20\xa1\x63\xd7" + struct.pack(">5I", 1, 0, 2, 28, 512)
    return header + struct.pack(">I", 1) + page + struct.pack(">I", page[312] + page[112])


def small_files():
    yield from contents([Path("/proc/self/stat"), Path("/proc/self/status")])
    rules = b"all: a.o | b\n\t@cc $^\nb: X = 1\na.o b::\n\ttouch $@\n.PHONY: all\n"
    yield run("make", "-rRpnf-", input=rules, env={"PATH": os.environ["PATH"]}, cwd="/")


def seeds_for(target, samples):
    """A target that has no row here picks its own among all the single files."""
    lenses = sorted(contents(samples.glob("*.lens")), key=len)[:3]
    makers = {
        "go-new": lambda: map(shrunk_go_trace, contents(shared_files("go/*1.2[2-9]*"))),
        "strace-family": lambda: families(samples, "*.[0-9][0-9]*"),
        "heap-series": lambda: families(samples, "*.heap"),
        "archive": lambda: joined(
            samples, "*-mmap.json", ["syms.json", *["*-mmap*", "*-nheap*"] * 2]
        ),
        "trace-index": lambda: joined(
            samples, "run", ["run", "*.log", "*.csv", "*.json", "run.*.*"]
        ),
        "rules": lambda: contents([*ROOT.glob("src/view/rules/*"), *samples.rglob("*.rules")]),
        "database": lambda: [*lenses, *(data + SEPARATOR + journal(data) for data in lenses)],
        "eh-frame": lambda: contents(samples.glob("*.frames")),
        "go-table": lambda: [go_table(0xFFFFFFF0), go_table(0xFFFFFFF1)],
        "elf": lambda: contents(samples.glob("*.so")),
        "small": small_files,
    }
    texts = [text.encode() for text in TEXTS.get(target, [])]
    if target in makers:
        return [*texts, *makers[target]()]
    return texts or single_files(samples)
