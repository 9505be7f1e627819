"""Names and lines for exact addresses, through unit/symbols_driver/resolve.c."""

import json
import os
import random
import re
import resource
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest
from support import BUILD, PROGRAMS, ROOT, heap, run, skip_unless_allowed

SOURCES = PROGRAMS / "symbols"
INLINED = SOURCES / "inlined.c"
MISSING, EXPORTS, NAMES, LINES = range(4)
FUNCTION, ADDRESS = range(2)

Frame = namedtuple("Frame", "name file line kind address index")


def line_of(comment):
    lines = INLINED.read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if f"/* {comment} */" in line)


CHAIN = [(name, str(INLINED), line_of(f"in {name}")) for name in ("inner", "middle", "outer")]


@pytest.fixture(scope="session")
def driver(tmp_path_factory):
    path = tmp_path_factory.mktemp("symbols") / "resolve"
    libraries = "glib-2.0 jansson libdeflate libdw libelf libzstd zlib".split()
    flags = run("pkg-config", "--cflags", "--libs", *libraries).stdout.split()
    if "SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
        flags.append("-fsanitize=address,undefined")
    inputs = ROOT / "tests/unit/symbols_driver/resolve.c", BUILD / "libcore.a"
    run("gcc", "-D_GNU_SOURCE", "-I", ROOT / "src", *inputs, *flags, "-liberty", "-o", path)
    return path


class Binary:
    """One `struct binary` in a process of its own, which must end cleanly."""

    def __init__(self, command, **options):
        pipe = subprocess.PIPE
        command = ["timeout", "60", *map(str, command)]
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, **options)
        self.detail = None

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def resolve(self, addresses):
        reply = self.ask(" ".join(map(hex, addresses)))
        self.detail = reply["detail"]
        return [[Frame(*frame) for frame in chain] for chain in reply["chains"]]

    def chain(self, address):
        return [frame[:3] for frame in self.resolve([address])[0]]

    def close(self):
        self.process.communicate()
        assert self.process.returncode == 0


@pytest.fixture
def binary(driver, folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    opened = []

    def open_binary(path, *arguments, **options):
        opened.append(Binary([driver, folder / path, *arguments], **options))
        return opened[-1]

    yield open_binary
    for each in opened:
        each.close()


def build(*flags, compiler="gcc", output="program", source=INLINED):
    """Compiles, and returns the address of the first call to malloc."""
    run(compiler, "-O2", "-g", *flags, source, "-o", output)
    return calls(output, "malloc")[0]


def calls(path, callee=""):
    """An address inside each instruction that calls `callee`."""
    listing = run("objdump", "-d", "--no-show-raw-insn", path).stdout
    return [int(at, 16) + 1 for at in re.findall(rf"(?m)^ *(\w+):\s+call .*<{callee}", listing)]


def symbols(path, *options):
    """{name: (address, size)} for the functions."""
    rows = map(str.split, run("nm", "-S", "--defined-only", *options, path).stdout.split("\n"))
    sized = (row for row in rows if len(row) == 4 and row[2] in "tTW")
    return {name: (int(address, 16), int(size, 16)) for address, size, _, name in sized}


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


def place_by_id(root, identity):
    return Path(root, "usr/lib/debug/.build-id", identity[:2], identity[2:] + ".debug")


def split_off(debug, path="program", link=True):
    """Moves the symbols and DWARF of `path` to a new file."""
    Path(debug).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", path, debug)
    run("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug}"] if link else []), path)


def libc():
    return Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve()


def without_rejoined_parts(frames):
    """LLVM shows a function that GCC split as calling itself from the line of its definition."""
    return frames[:1] + [
        outer
        for inner, outer in zip(frames, frames[1:])
        if not outer["Line"] == outer["StartLine"] == inner["StartLine"]
    ]


def assert_lines_match_llvm(opened, path, addresses):
    listing = "\n".join(map(hex, addresses))
    replies = run("llvm-symbolizer", "--output-style=JSON", "-e", path, input=listing).stdout
    chains = opened.resolve(addresses)
    for chain, reply in zip(chains, map(json.loads, replies.splitlines()), strict=True):
        expected = [
            [(Path(f["FileName"]).name, f["Line"]) for f in frames if f["Line"]]
            for frames in (reply["Symbol"], without_rejoined_parts(reply["Symbol"]))
        ]
        assert [(Path(f.file).name, f.line) for f in chain if f.line] in expected, reply["Address"]
    assert any(len(chain) > 2 for chain in chains)


@pytest.mark.parametrize(
    "command",
    [
        "gcc",
        "gcc -gdwarf-2",
        "gcc -gdwarf-4",
        "gcc -gdwarf-5 -gz",
        "gcc -gz=zlib-gnu",
        "gcc -Wl,--compress-debug-sections=zstd",
        "gcc -gdwarf64",
        "gcc -no-pie",
        "gcc -m32 -gz",
        "gcc -flto",
        "gcc -gsplit-dwarf",
        "gcc -gsplit-dwarf -gdwarf-4",
        "gcc -ffunction-sections -Wl,--gc-sections",
        "clang",
        "clang -gdwarf-4",
        "clang -gline-tables-only",
        "clang -fuse-ld=lld -ffunction-sections",
    ],
)
def test_inlined_calls(binary, command):
    compiler, *flags = command.split()
    address = build(*flags, compiler=compiler)
    program = binary("program")
    assert program.chain(address) == CHAIN
    assert program.detail == LINES


def test_a_section_that_claims_an_impossible_size_is_passed_over(binary):
    address = build("-gz")
    sections = run("readelf", "-SW", "program").stdout.split()
    offset = int(sections[sections.index(".debug_info") + 3], 16)
    with open("program", "r+b") as file:
        file.seek(offset + 8)
        file.write((2**63 - 1).to_bytes(8, "little"))
    program = binary("program")
    assert [frame.name for frame in program.resolve([address])[0]] == [CHAIN[-1][0]]


def test_a_split_function_is_one_frame_and_recursion_is_not(binary):
    build(source=SOURCES / "split.c")
    chains = binary("program").resolve(calls("program", "malloc") + calls("program", "free"))
    names = [[frame.name for frame in chain] for chain in chains]
    assert ["rejoined"] in names and ["rejoined", "rejoined"] not in names
    assert any(chain.count("recursive") > 1 for chain in names)


def test_relative_source_path_becomes_absolute(binary, folder):
    address = build(source=os.path.relpath(INLINED, folder))
    assert binary("program").chain(address) == CHAIN


def test_unit_that_aranges_leaves_out(binary):
    Path("other.c").write_text("int other(void) { return 1; }")
    run("gcc", "-g", "-c", "other.c")
    address = build("other.o", compiler="clang")
    assert binary("program").chain(address) == CHAIN


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp(binary, compiler):
    build(compiler=compiler, source=SOURCES / "names.cpp")
    program = binary("program")
    method, anonymous, closure = program.resolve(calls("program", "malloc"))
    assert [frame.name for frame in method] == ["shop::Shelf<long>::stock", "shop::trade"]
    assert anonymous[0].name == "shop::(anonymous namespace)::Till::open"
    assert re.fullmatch(r"shop::trade(\(int\))?::(\{lambda\}|\$_0)::operator\(\)", closure[0].name)
    assert_lines_match_llvm(program, "program", calls("program"))


@pytest.mark.parametrize(
    "flags, names",
    [
        ([], ["names::shop::Till::open", "names::shop::trade"]),
        (
            ["-Csymbol-mangling-version=v0"],
            ["<names::shop::Till>::open", "names::shop::trade::<u16>"],
        ),
    ],
)
def test_rust(binary, flags, names):
    run("rustc", "-O", "-g", *flags, SOURCES / "names.rs", "-o", "program")
    program = binary("program")
    addresses = calls("program")[:3000]
    assert names in [[frame.name for frame in chain] for chain in program.resolve(addresses)]
    assert_lines_match_llvm(program, "program", addresses)


def test_libc_matches_llvm(binary):
    functions = sorted(symbols(place_by_id("/", build_id(libc()))).values())
    chance = random.Random(1)
    addresses = [start + chance.randrange(size) for start, size in chance.sample(functions, 1500)]
    assert_lines_match_llvm(binary(libc()), libc(), addresses)


def test_public_alias_wins(binary):
    exported = {name.split("@")[0]: at for name, (at, _) in symbols(libc(), "-D").items()}
    names = ["strdup", "malloc", "free", "fopen", "getline", "opendir", "__libc_start_main"]
    chains = binary(libc()).resolve([exported[name] for name in names])
    assert [chain[-1].name for chain in chains] == names
    assert all(chain[-1].line for chain in chains)


def test_without_dwarf(binary):
    address = build("-g0")
    assert "outer.constprop.0" in symbols("program")
    program = binary("program")
    assert program.chain(address) == [("outer", "", 0)]
    assert program.detail == NAMES
    defined = [program.ask(f"defines {name}") for name in ("main", "table", "malloc", "tab")]
    assert defined == [True, True, False, False]


def test_stripped_function_is_named_by_its_start(binary):
    address = build("-rdynamic")
    functions = symbols("program")
    (start, size), (main, _) = functions["outer.constprop.0"], functions["main"]
    run("strip", "program")
    program = binary("program")
    [call], [first], [padding], [exported] = program.resolve([address, start, start + size, main])
    assert (call.name, call.kind, call.address) == (f"program+{start:#x}", ADDRESS, address)
    assert first.name == call.name
    assert padding.name == f"program+{start + size:#x}"
    assert (exported.name, exported.kind, program.detail) == ("main", FUNCTION, EXPORTS)


def test_frames_outlast_trimming(binary):
    address = build()
    program = binary("program")
    first, again = program.resolve([address, address])
    program.ask("trim")
    assert first == again == program.resolve([address])[0]
    assert program.chain(address + 1) == CHAIN


@pytest.mark.parametrize("identity", ["sha1", "none"])
@pytest.mark.parametrize("place", [".", ".debug"])
def test_debug_link(binary, place, identity):
    address = build(f"-Wl,--build-id={identity}")
    split_off(f"{place}/program.debug")
    assert binary("program").chain(address) == CHAIN
    build(f"-Wl,--build-id={identity}", "-DOUTER=other", output="rebuilt")
    split_off(f"{place}/program.debug", "rebuilt")
    program = binary("program")
    assert program.resolve([address])[0][0].kind == ADDRESS
    assert program.detail == EXPORTS


def test_debug_link_below_another_root(binary, folder):
    address = build()
    split_off("root/store/program.debug")
    link = Path(f"root/usr/lib/debug{folder}/program.debug")
    link.parent.mkdir(parents=True)
    link.symlink_to("/store/program.debug")
    assert binary("program", "", "root").chain(address) == CHAIN


def test_file_that_is_gone_or_replaced(binary):
    address = build()
    identity = build_id("program")
    split_off(place_by_id("root", identity), link=False)
    build("-DOUTER=other")
    for path in "program", "gone":
        assert binary(path, identity, "root").chain(address) == CHAIN
        program = binary(path, identity)
        assert program.chain(address) == [(f"{path}+{address:#x}", "", 0)]
        assert program.detail == MISSING


def test_special_files_are_passed_over(binary):
    address = build()
    split_off("root/program.debug")
    os.mkfifo("program.debug")
    Path(".debug").mkdir()
    Path(".debug/program.debug").symlink_to("/dev/zero")
    assert binary("program").resolve([address])[0][0].kind == ADDRESS


def test_split_unit_that_is_a_fifo(binary, folder):
    address = build("-gsplit-dwarf")
    [split] = folder.glob("*.dwo")
    split.unlink()
    os.mkfifo(split)
    assert binary("program").chain(address) == [("outer", *CHAIN[0][1:])]


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("shared", ["entries", "strings"])
def test_dwz(binary, version, shared):
    address = build(f"-gdwarf-{version}")
    Path("twin.c").write_text("void inner(void) {} void middle(void) {}")
    twin = INLINED if shared == "entries" else "twin.c"
    run("gcc", "-O2", f"-gdwarf-{version}", "-shared", "-fPIC", twin, "-o", "twin")
    run("dwz", "-m", "shared.debug", "-r", "program", "twin")
    assert (".debug_info" in run("readelf", "-S", "shared.debug").stdout) == (shared == "entries")
    assert binary("program").chain(address) == CHAIN
    os.remove("shared.debug")
    os.mkfifo("shared.debug")
    assert binary("program").chain(address)[-1][0] == "outer"


def test_debuginfod(binary, folder, monkeypatch):
    address = build()
    served = folder / "server/buildid" / build_id("program") / "debuginfo"
    split_off(served, link=False)
    monkeypatch.setenv("DEBUGINFOD_URLS", f"file://{folder}/server")
    assert binary("program").chain(address) == CHAIN
    shutil.rmtree("cache")
    build("-DOUTER=other", output=served)
    assert binary("program").resolve([address])[0][0].kind == ADDRESS


@pytest.mark.parametrize("identity", ["sha1", "none"])
@pytest.mark.parametrize("change", ["truncate", "rewrite"])
def test_file_changes_while_held(binary, change, identity):
    address = build(f"-Wl,--build-id={identity}")
    build(f"-Wl,--build-id={identity}", "-DOUTER=other", output="rebuilt")
    program = binary("program")
    assert program.chain(address) == CHAIN
    Path("program").write_bytes(b"" if change == "truncate" else Path("rebuilt").read_bytes())
    assert program.chain(address) == CHAIN
    assert program.chain(address + 1) == [(f"program+{address + 1:#x}", "", 0)]


def test_damaged_files(binary):
    build(compiler="g++", source=SOURCES / "names.cpp")
    addresses, whole = calls("program"), Path("program").read_bytes()
    chance = random.Random(1)
    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(chance.choice([3, 30, 300])):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        Path("damaged").write_bytes(damaged)
        chains = binary("damaged").resolve(addresses)
        assert [chain[0].address for chain in chains] == addresses
        assert all(frame.name for chain in chains for frame in chain)


def test_section_cache(binary, folder):
    addresses = [at for at, _ in symbols(libc(), "-D").values()][:200]
    expected = binary(libc()).resolve(addresses)

    def cached():
        return {path: path.read_bytes() for path in folder.glob("cache/proclens/sections/*")}

    whole = cached()
    inodes = [path.stat().st_ino for path in whole]
    assert binary(libc()).resolve(addresses) == expected
    assert whole and [path.stat().st_ino for path in whole] == inodes
    for index, (path, content) in enumerate(whole.items()):
        path.write_bytes(content[:-1] if index % 2 else content[:1000] + content[:999:-1])
    assert binary(libc()).resolve(addresses) == expected
    assert cached() == whole


def test_section_cache_stays_within_limits(binary, folder):
    [(address, _)] = [
        at for name, at in symbols(libc(), "-D").items() if name.startswith("strdup@")
    ]
    limited = binary(libc(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert limited.chain(address)[0][2] > 0
    old = folder / "cache/proclens/sections/old"
    old.parent.mkdir(parents=True)
    old.touch()
    os.truncate(old, 256 << 20)
    assert binary(libc()).chain(address) == limited.chain(address)
    assert not old.exists()


def stack_of_the_block(*command):
    """Through proclens itself: the stack that allocated the 12,345 bytes."""
    [stack] = [path for path, size in heap(*command).stacks("allocated").items() if size == 12345]
    return stack


def assert_recorded_chain(*command):
    assert stack_of_the_block(*command)[-4:] == ("main", "outer", "middle", "inner")


@pytest.mark.parametrize("flag", ["-pie", "-no-pie"])
def test_recording_of_a_stripped_program(folder, flag):
    build(flag)
    split_off("program.debug")
    assert_recorded_chain("./program")


def test_recording_through_the_loader(folder):
    build()
    loader = re.search(r"interpreter: (.*)\]", run("readelf", "-l", "program").stdout)[1]
    assert_recorded_chain(loader, "./program")


@pytest.mark.parametrize("afterwards", ["rm program", "mv rebuilt program", "cat rebuilt >program"])
def test_recording_of_a_program_that_goes_away(folder, afterwards):
    build()
    build("-DOUTER=other", output="rebuilt")
    stack = stack_of_the_block("sh", "-c", f"./program && {afterwards}")
    overwritten_before_it_was_read = "cat" in afterwards and stack[-1].startswith("program+0x")
    assert stack[-3:] == ("outer", "middle", "inner") or overwritten_before_it_was_read


def test_recording_in_another_mount_namespace(folder):
    Path("inside").mkdir()
    Path("mounted").mkdir()
    build(output="inside/program")
    split_off("inside/program.debug", "inside/program")
    build("-DOUTER=other", output="mounted/program")
    script = "mount --bind inside mounted && mounted/program"
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    skip_unless_allowed(*private, "true")
    assert_recorded_chain(*private, "sh", "-c", script)


def test_recording_of_a_100_kb_name(folder):
    types = [f"Type{number:05}" for number in range(10000)]
    name = f"outer<{', '.join(types)}>"
    Path("long.cpp").write_text(
        "#include <cstdlib>\n"
        + "".join(f"struct {each};" for each in types)
        + "template <typename...> void *outer() { return malloc(12345); }"
        + f"int main() {{ return !{name}(); }}"
    )
    run("g++", "-g", "long.cpp", "-o", "program")
    assert stack_of_the_block("./program")[-1] == name
