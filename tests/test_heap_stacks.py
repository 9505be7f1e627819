"""Stacks are whole and right, in programs built without frame pointers."""

import pytest
from support import build, build_library, heap

pytestmark = pytest.mark.usefixtures("folder")

CUT = "[stack cut]"


def record(*arguments, **options):
    """The count of calls for each stack that ends in `site`."""
    recording = heap(build("heap/stacks.c"), *arguments, **options)
    return {
        stack: count
        for stack, count in recording.stacks("allocations").items()
        if stack[-1] == "site"
    }


def below_main(stacks):
    """Checks that the stacks are whole, and writes each from main's callee on."""
    assert {stack[0] for stack in stacks} == {"_start"}
    return {" ".join(stack[stack.index("main") + 1 :]): count for stack, count in stacks.items()}


@pytest.mark.parametrize(
    "scenario, expected",
    [
        ("twins", {"twins left middle inner site": 3, "twins right middle inner site": 3}),
        ("inlining", {"inlining inlined site": 1}),
        ("moving_frames", {"moving_frames realigned with_alloca inner site": 5}),
        (
            "after_longjmp",
            {"after_longjmp abandoned jumper site": 1, "after_longjmp middle inner site": 1},
        ),
    ],
)
def test_whole_stacks(scenario, expected, launcher):
    assert below_main(record(scenario, launcher=launcher)) == expected


def test_among_exceptions():
    stacks = heap(build("heap/exceptions.cpp")).stacks("allocations")
    ours = {stack: count for stack, count in stacks.items() if stack[-1].startswith("site_")}
    assert below_main(ours) == {
        "guarded thrower site_before": 100,
        "guarded Guard::~Guard site_unwinding": 100,
        "site_caught": 100,
        "site_after": 100,
    }


def test_deep_recursion_is_whole():
    depths = [1000, 3, 999, 4000]
    assert below_main(record("recursion", *depths)) == {
        f"recursion {'recurse ' * depth}site": 1 for depth in depths
    }


def test_recursion_past_the_limit_keeps_the_inner_frames():
    stacks = record("recursion", 10, 50000, 60000, 10)
    (cut,) = (stack for stack in stacks if stack[0] == CUT)
    assert set(cut[1:-1]) == {"recurse"} and 512 < len(cut) <= 4097
    assert stacks.pop(cut) == 2
    assert below_main(stacks) == {f"recursion {'recurse ' * 10}site": 2}


@pytest.mark.parametrize("scenario", ["raised_signal", "alternate_stack"])
def test_in_a_signal_handler(scenario):
    ((stack, count),) = below_main(record(scenario)).items()
    assert stack.startswith(f"{scenario} interrupted ") and stack.endswith(" handler site")
    assert count == 1


def test_in_handlers_of_signals_that_arrive_anywhere():
    stacks = below_main(record("timer_signals"))
    assert sum(stacks.values()) == 300
    for stack in stacks:
        assert stack.startswith("timer_signals ") and stack.endswith(" handler site")


def test_on_the_smallest_thread_stack():
    (stack,) = record("small_thread")
    assert stack[-3:] == ("thread_function", "inner", "site")
    # Without its debug file, libc has no names for these two.
    assert len(stack) == 5
    assert "clone" in stack[0] or stack[0].startswith("libc.so.6+")


def test_on_a_small_makecontext_stack():
    stacks = record("contexts")
    (inside,) = (stack for stack in stacks if "coroutine" in stack)
    assert inside[-3:] == ("coroutine", "inner", "site") and stacks.pop(inside) == 2
    assert len(inside) <= 5, "nothing but a mark and libc's entry lies beyond"
    assert below_main(stacks) == {"contexts middle inner site": 2}


def test_under_generated_code():
    stacks = record("generated_code")
    (inside,) = (stack for stack in stacks if "middle" not in stack)
    assert inside[-2:] == ("inner", "site") and stacks.pop(inside) == 1
    assert inside[0] == CUT or "generated_code" in inside
    assert below_main(stacks) == {"generated_code middle inner site": 1}


def plugin(letter, frame_bytes, block_bytes):
    flags = [f"-DNAME=in_{letter}", f"-DFRAME_BYTES={frame_bytes}", f"-DBLOCK_BYTES={block_bytes}"]
    return build_library("heap/plugin.c", *flags, name=f"{letter}.so")


@pytest.mark.parametrize("options", [[], ["--sample", "1"]], ids=["exact", "sampled"])
def test_two_libraries_at_one_address_keep_their_own_names(launcher, options):
    first, second = plugin("a", 200, 111), plugin("b", 2000, 222)
    recording = heap(build("heap/host.c"), first, second, first, launcher=launcher, options=options)
    assert recording.stdout == "same address\n" * 2
    stacks = {stack: size for stack, size in recording.stacks("live").items() if "enter" in stack}
    assert below_main(stacks) == {"enter in_a": 2 * 111, "enter in_b": 222}
