"""The arm64 heap library and agent, under qemu-user. This machine's proclens is the recorder."""

import shutil

import pytest
from support import BUILD, build, heap, run
from test_heap_stacks import CUT, below_main

pytestmark = [pytest.mark.usefixtures("folder"), pytest.mark.once]

SIGNED = "-mbranch-protection=pac-ret+leaf"
STYLES = {
    "plain": [],
    "signed": [SIGNED],
    "signed-frame-pointers": [SIGNED, "-fno-omit-frame-pointer"],
}
NO_UNWIND_DATA = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
each_style = pytest.mark.parametrize("flags", STYLES.values(), ids=STYLES)


def record(source, *arguments, flags=(), page_size=4096, options=()):
    compiler = "aarch64-linux-gnu-gcc"
    program = build(source, *flags, compiler=compiler)
    # qemu's own cipher signs as well as the architecture's, and far faster.
    emulator = [shutil.which("qemu-aarch64"), "-cpu", "max,pauth-impdef=on", "-p", page_size]
    guest = ["-L", "/usr/aarch64-linux-gnu", "-E", f"LD_PRELOAD={BUILD}/assets/heap-aarch64.so"]
    # The loader allocates from the rest of its last page, of which qemu maps only 4 KiB. A copy of
    # this variable does not fit there, and makes it take new pages.
    guest += ["-E", "GLIBC_TUNABLES=" + "x" * page_size]
    return heap(build("arm64/emulate.c"), *emulator, *guest, program, *arguments, options=options)


def at_site(recording):
    stacks = recording.stacks("allocations")
    return {stack: count for stack, count in stacks.items() if stack[-1] == "site"}


@each_style
def test_whole_stacks(flags):
    for arguments, expected in {
        "twins": {"twins left middle inner site": 3, "twins right middle inner site": 3},
        "moving_frames": {"moving_frames realigned with_alloca inner site": 5},
        "recursion 1000 3": {f"recursion {'recurse ' * depth}site": 1 for depth in (1000, 3)},
    }.items():
        recording = record("heap/stacks.c", *arguments.split(), flags=flags)
        assert below_main(at_site(recording)) == expected
    recording = record("arm64/frames.c", "large_frame", flags=flags)
    assert below_main(at_site(recording)) == {"large_frame site": 1}


def test_the_emulator_does_sign():
    recordings = (record("arm64/frames.c", "signed_return", flags=[SIGNED]) for _ in range(8))
    signed = next(recording for recording in recordings if recording.stdout == "1\n")
    assert below_main(at_site(signed)) == {"signed_return site": 1}


@each_style
def test_a_leaf_that_a_signal_interrupts(flags):
    stacks = below_main(at_site(record("arm64/frames.c", "interrupted_leaf", flags=flags)))
    assert {" ".join(stack.split()[:3]): count for stack, count in stacks.items()} == {
        "interrupted_leaf left leaf": 400,
        "interrupted_leaf right leaf": 400,
    }


@each_style
def test_signals_that_arrive_anywhere(flags):
    stacks = below_main(at_site(record("heap/stacks.c", "timer_signals", flags=flags)))
    assert sum(stacks.values()) == 300
    for stack in stacks:
        assert stack.startswith("timer_signals ") and stack.endswith(" handler site")


def test_a_thread():
    (stack,) = at_site(record("heap/stacks.c", "small_thread", flags=[SIGNED]))
    assert stack[-3:] == ("thread_function", "inner", "site")
    assert len(stack) == 5 and CUT not in stack


def test_frame_pointers_without_unwind_data():
    flags = [*STYLES["signed-frame-pointers"], *NO_UNWIND_DATA]
    stacks = at_site(record("heap/stacks.c", "moving_frames", flags=flags))
    assert below_main(stacks) == {"moving_frames realigned with_alloca inner site": 5}


def test_a_generated_trampoline():
    stacks = at_site(record("arm64/frames.c", "trampoline"))
    assert below_main(stacks) == {"trampoline call_through [generated code] site": 1}


@pytest.mark.parametrize("page_size", [4096, 16384, 65536])
def test_page_sizes(page_size):
    recording = record("arm64/frames.c", "many_blocks", page_size=page_size)
    assert recording.stdout == f"{page_size}\n"
    assert recording.by_leaf("live")["site"] == 20000 * 100
    assert recording.by_leaf("live", "--profile", "mmap")["many_blocks"] == page_size
    assert not recording.incomplete


def test_sampling():
    recording = record("arm64/frames.c", "many_blocks", options=["--sample", "4096"])
    assert recording.by_leaf("live")["site"] == pytest.approx(20000 * 100, rel=0.3)


@pytest.mark.parametrize("architecture", ["x86_64", "aarch64"])
def test_the_agents_are_static_and_small(architecture):
    agent = BUILD / "assets" / f"agent-{architecture}"
    assert 0 < agent.stat().st_size < 1000000
    assert "INTERP" not in run("readelf", "--segments", agent).stdout
