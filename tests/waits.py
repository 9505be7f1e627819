"""What the tests of `proclens waits` share."""

import json
import os
from collections import Counter, defaultdict
from functools import cached_property

import pytest
from support import PROCLENS, Recording, proclens, proclens_as_ordinary_user, run

STATES = ("io", "block", "sleep", "sched", "partial")
MILLISECOND = 1_000_000
CUT = "[stack cut]"


def has_capabilities():
    """Whether we have CAP_SYS_PTRACE, CAP_PERFMON and CAP_BPF, which root in a container lacks."""
    with open("/proc/self/status") as status:
        (mask,) = (int(line.split()[1], 16) for line in status if line.startswith("CapEff:"))
    return all(mask >> bit & 1 for bit in (19, 38, 39))


needs_bpf = pytest.mark.skipif(
    not (has_capabilities() and os.path.exists("/sys/kernel/btf/vmlinux")),
    reason="needs the privilege to load BPF programs, and a kernel with BTF",
)
both_modes = pytest.mark.parametrize("mode", [pytest.param("exact", marks=needs_bpf), "sample"])


def launcher_of(mode):
    """The words that start proclens so that it chooses this mode by itself."""
    return [PROCLENS] if mode == "exact" else proclens_as_ordinary_user()


def user_of(mode):
    """The words that start another program as the same user."""
    return launcher_of(mode)[:-1]


class Waits(Recording):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.views = {}

    def paths(self, profile, metric="delay"):
        if (profile, metric) not in self.views:
            self.views[profile, metric] = self.stacks(metric, "--profile", profile)
        return self.views[profile, metric]

    def under(self, function, profile, metric="delay"):
        paths = self.paths(profile, metric)
        return {path: value for path, value in paths.items() if function in path}

    def total(self, function, profile, metric="delay"):
        return sum(self.under(function, profile, metric).values())

    def heaviest(self, function, profile):
        paths = self.under(function, profile)
        assert paths, f"{function} is not in {profile}: {self.paths(profile)}"
        return max(paths, key=paths.get)

    def threads(self):
        return json.loads(proclens("report", self.path, "--threads", "--format", "json").stdout)

    @cached_property
    def mode(self):
        return "sample" if self.json("--profile", "block")["estimated"] else "exact"

    @property
    def told(self):
        """The numbers that the program printed after each name: see programs/waits/timed.h."""
        numbers = defaultdict(list)
        for name, number in map(str.split, self.stdout.splitlines()):
            numbers[name].append(int(number))
        return dict(numbers)

    def sums(self):
        """The total of each state over all threads."""
        sums = Counter()
        for thread in self.threads():
            sums.update({state: thread[state] for state in ("running", *STATES)})
        return sums


def waits_command(*arguments, mode="exact", wrapper=()):
    return [*wrapper, *launcher_of(mode), "waits", "-o", "waits.lens", *arguments]


def waits(*arguments, mode="exact", wrapper=(), **options):
    """Records into waits.lens in the current folder, and checks that the mode was the one meant."""
    result = run(*waits_command(*arguments, mode=mode, wrapper=wrapper), **options)
    recording = Waits("waits.lens", result.stdout, result.stderr)
    assert recording.mode == mode, result.stderr
    return recording
