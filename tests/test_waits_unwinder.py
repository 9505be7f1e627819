"""Stacks are whole and right, however the program was built."""

import pytest
from support import build, build_go
from waits import CUT, both_modes, waits

pytestmark = [pytest.mark.usefixtures("folder"), both_modes]


@pytest.mark.parametrize("flag", ["-O0", "-fno-omit-frame-pointer", "-static"])
def test_frames_of_earlier_calls_are_not_taken_for_callers(mode, flag):
    recording = waits("--", build("waits/frames.c", flag), mode=mode)
    for function in ("with_buffer", "with_alloca"):
        path = recording.heaviest(function, "sleep")
        assert path[0] == "_start" and path[path.index(function) - 1] == "main"
    path = recording.heaviest("handler", "sleep")
    assert path[0] == "_start" and "main" in path
    assert not recording.under("litter", "sleep") and not recording.under(CUT, "sleep")


def test_a_wrong_guess_is_marked_as_cut(mode):
    recording = waits("--", build("waits/frames.c", "-static", compiler="musl-gcc"), mode=mode)
    paths = recording.paths("sleep")
    assert paths and all(path[0] in (CUT, "_start") for path in paths)


def test_go_needs_no_eh_frame(mode):
    recording = waits("--", build_go("waits/frames.go"), mode=mode)
    path = recording.heaviest("main.nap", "sleep")
    assert path[0].startswith("runtime.goexit")
    assert path[1:4] == ("runtime.main", "main.main", "main.nap")
    assert not recording.under(CUT, "sleep")
