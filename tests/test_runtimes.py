"""Python's and JavaScript's functions in heap and wait stacks."""

import os
import re
import signal
from pathlib import Path

import pytest
from snapshots import advance, in_state, snapshot
from support import (
    PROCLENS,
    PROGRAMS,
    Recording,
    build,
    from_conda_forge,
    heap,
    needs_root,
    proclens,
    run,
    skip_unless_allowed,
    started,
    timing_bound,
)
from waits import CUT, both_modes, needs_bpf, waits

pytestmark = pytest.mark.usefixtures("folder")

SCRIPTS = PROGRAMS / "runtimes"
NODE_FLAGS = ["--perf-basic-prof", "--interpreted-frames-native-stack"]
GENERATED = "[generated code]"
# 3.12's trampolines keep no frame pointer, and later ones do.
each_python = pytest.mark.parametrize("version", ["3.12", "3.14"])


def python(version, *arguments, flags=("-X", "perf")):
    program = from_conda_forge("python", version) / "bin/python"
    return [program, "-I", "-S", *flags, SCRIPTS / "script.py", *arguments]


def node(*arguments, flags=NODE_FLAGS):
    return ["node", *flags, SCRIPTS / "script.js", *arguments]


def jit(*arguments):
    return [build("runtimes/jit.c"), *arguments]


def remove_map(pid):
    for suffix in ("", ".target"):
        Path(f"/tmp/perf-{pid}.map{suffix}").unlink(missing_ok=True)


def cleaned(recording):
    """Removes the files of the pids that were printed. Node's own log is in the test's folder."""
    for pid in re.findall(r"^\d+$", recording.stdout, re.MULTILINE):
        remove_map(pid)
    recording.text = recording.stdout + recording.stderr
    return recording


def record_heap(command):
    return cleaned(heap(*command))


def record_waits(command, mode):
    """As the caller's own user, who can read the cache that Python is in."""
    result = proclens("waits", "--mode", mode, "-o", "waits.lens", "--", *command)
    return cleaned(Recording("waits.lens", result.stdout, result.stderr))


def heaviest(stacks, function):
    return max((stack for stack in stacks if function in stack), key=stacks.get)


def assert_whole(stack, *functions):
    assert CUT not in stack
    assert [name for name in stack if name in functions] == list(functions), stack


@each_python
def test_python_heap(version):
    recording = record_heap(python(version, "fork"))
    assert re.search(r"20\.0 MiB .* hoard  script\.py ← outer ← <module>", recording.text)
    assert re.search(r"10\.0 MiB .* hoard_in_child  script\.py ← outer", recording.text)
    assert "-X perf or" not in recording.text
    stacks = recording.stacks("allocated")
    assert_whole(heaviest(stacks, "hoard"), "Py_BytesMain", "<module>", "outer", "hoard")
    assert not any(GENERATED in stack for stack in stacks)


@both_modes
@each_python
def test_python_waits(version, mode):
    recording = record_waits(python(version, "wait"), mode)
    busy, idle = recording.text.split("Idle, set apart")
    assert "nap  script.py" in busy and "wanted in contend  script.py" in busy
    assert "await_work  script.py" in idle
    stack = heaviest(recording.stacks("delay", "--profile", "block"), "await_work")
    assert_whole(stack, "Thread.run", "await_work", "Queue.get", "Condition.wait")


def test_node_heap():
    recording = record_heap(node())
    assert re.search(r"hoard  script\.js:4 ← outer", recording.text)
    assert "run node with" not in recording.text
    stacks = recording.stacks("allocated")
    assert_whole(heaviest(stacks, "hoard"), "node::Start", "outer", "hoard")
    assert recording.by_function("allocated")["outer"] >= 3000 * 20 * 1024


@both_modes
def test_node_waits(mode):
    recording = record_waits(node("wait"), mode)
    # Whether the overview lists it depends on how long Node's idle threads lived.
    assert recording.by_function("delay", "--profile", "block", "--lines")["nap (script.js:8)"]
    stack = heaviest(recording.stacks("delay", "--profile", "block"), "nap")
    assert_whole(stack, "node::Start", "outer", "nap")


def test_snapshot():
    with in_state(*python("3.12", "serve")) as process:
        try:
            advance(process)
            recording = snapshot(process.subject)
        finally:
            remove_map(process.subject)
    assert "hoard  script.py" in recording.stdout + recording.stderr


@needs_root
def test_attach():
    with in_state(*python("3.12", "serve"), tracked=False) as process:
        try:
            with started(PROCLENS, "heap", "-p", process.subject, "-o", "heap.lens") as recorder:
                assert recorder.stderr.readline()
                advance(process)
                recorder.send_signal(signal.SIGINT)
                recorder.wait()
        finally:
            remove_map(process.subject)
    stack = heaviest(Recording("heap.lens").stacks("allocated"), "hoard")
    assert_whole(stack, "<module>", "outer", "hoard")


@timing_bound
def test_hints():
    assert "-X perf or" in record_heap(python("3.12", flags=())).text
    assert "-X perf or" in record_waits(python("3.12", "wait", flags=()), "sample").text
    assert "run node with --perf-basic-prof" in record_heap(node(flags=())).text
    assert "native-stack too" in record_heap(node(flags=NODE_FLAGS[:1])).text


def caller_of_leaf(recording, *options):
    stacks = recording.stacks("allocated", *options)
    (stack,) = (stack for stack in stacks if stack[-1].startswith("leaf"))
    return stack[-2]


@pytest.mark.parametrize(
    "text, frame",
    [
        ("py::A.f:/x/y:z.py\r\n", "A.f (y:z.py)"),
        ("JS:*get size /my app/y.js:3:10\n", "get size (y.js:3)"),
        ("LazyCompile:~ file:///x/y.mjs:1:1\n", "(anonymous) (y.mjs:1)"),
        ("Builtin:ArrayMap\n", "Builtins_ArrayMap"),
        ("good\nnonsense\n\n1 ffffffffffffffff wraps\n0 0 empty\n", "good"),
        ("x" * 40000 + "\n", GENERATED),
        ("half-written", GENERATED),
    ],
    ids=range(7),
)
def test_lines(text, frame):
    assert caller_of_leaf(record_heap(jit("name", text)), "--lines") == frame


@pytest.mark.parametrize(
    "how, cause",
    [
        ("old", "left over"),
        ("link", "is a link"),
        ("fifo", "no regular file"),
        ("huge", "larger than"),
        pytest.param("stranger", "another user", marks=needs_root),
    ],
)
def test_refused_files(how, cause):
    recording = record_heap(jit(how))
    assert caller_of_leaf(recording) == GENERATED and cause in recording.text


def stacks_of_leaf(kind, *arguments):
    if kind == "heap":
        stacks = record_heap(jit(*arguments)).stacks("allocated")
    else:
        recording = cleaned(waits("--", *jit(*arguments), mode=kind))
        stacks = recording.stacks("delay", "--profile", "sleep")
    return {stack: value for stack, value in stacks.items() if "leaf" in stack}


each_kind = pytest.mark.parametrize(
    "kind", ["heap", pytest.param("exact", marks=needs_bpf), "sample"]
)


@each_kind
@timing_bound
def test_code_that_is_replaced(kind):
    stacks = stacks_of_leaf(kind, "reuse")
    for name in ("first", "second"):
        assert_whole(heaviest(stacks, name), "main", "enter", name, "leaf")
    if kind == "heap":
        assert all("enter" in stack for stack in stacks)


@each_kind
def test_a_frame_pointer_that_would_skip_frames_is_not_followed(kind):
    assert {stack[:3] for stack in stacks_of_leaf(kind, "hidden")} == {(CUT, GENERATED, "leaf")}


@needs_root
@pytest.mark.parametrize("command", ["heap", "waits"])
@timing_bound
def test_in_a_container_that_has_ended(command):
    """Its /tmp is a mount of its own, which is gone with it, and its pid there is 1."""
    skip_unless_allowed("unshare", "--mount", "--pid", "--fork", "true")
    run("cp", *jit(), "jit")
    # The heap library's folder must stay where it is.
    script = (
        "exec 3<jit 4</tmp/proclens-0; mount -t tmpfs none /tmp; mkdir /tmp/proclens-0;"
        "mount -c --bind /proc/self/fd/4 /tmp/proclens-0; exec /proc/self/fd/3 name 'inside\n'"
    )
    os.makedirs("/tmp/proclens-0", mode=0o755, exist_ok=True)
    container = ["unshare", "--mount", "--pid", "--fork", "sh", "-c", script]
    proclens(command, "-o", "made.lens", "--", *container)
    view = ["allocated"] if command == "heap" else ["delay", "--profile", "sleep"]
    assert Recording("made.lens").by_function(*view)["inside"]
