"""Fresh Go traces, and what Go's own tool makes of them."""

import gzip
import os
import subprocess
from collections import Counter, defaultdict
from functools import cache

from support import HANG_SECONDS, PROGRAMS, cached, from_conda_forge, run

NEWEST = "1.26"

# Our names for the profiles that Go has too, and its names.
SHARED_PROFILES = {"io": "net", "block": "sync", "syscall": "syscall", "sched": "sched"}


@cache
def toolchain(version):
    return from_conda_forge("go", version)


def trace(program, version, *arguments):
    """The trace that a program in tests/programs/go writes."""

    def make(path):
        go, binary = toolchain(version) / "bin/go", path.with_suffix("")
        environment = {**os.environ, "GOROOT": "", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
        run(go, "build", "-o", binary, PROGRAMS / "go" / f"{program}.go", env=environment)
        run(binary, path, *arguments)

    return cached(f"{program}.out", (version, arguments), make)


def varints(data):
    """Yields each number, with the offset after it."""
    value = shift = 0
    for offset, byte in enumerate(data, 1):
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield value, offset
            value = shift = 0


def fields(message):
    """A protocol buffer as {field number: [a number or bytes, ...]}."""
    found, rest = defaultdict(list), memoryview(message)
    while rest:
        numbers = varints(rest)
        (key, _), (value, end) = next(numbers), next(numbers)
        if key & 7 == 2:
            value, end = bytes(rest[end:][:value]), end + value
        found[key >> 3].append(value)
        rest = rest[end:]
    return found


def unpacked(values):
    numbers = []
    for value in values:
        numbers += [value] if isinstance(value, int) else [number for number, _ in varints(value)]
    return numbers


def reference(path, profile):
    """Go's counts and delays, each as {(root, ..., leaf): value}."""
    words = [toolchain(NEWEST) / "bin/trace", f"-pprof={SHARED_PROFILES[profile]}", path]
    packed = subprocess.run(words, capture_output=True, check=True, timeout=HANG_SECONDS).stdout
    message = fields(gzip.decompress(packed))
    strings = message[6]
    functions = {each[1][0]: strings[sum(each[2])].decode() for each in map(fields, message[5])}
    names = {each[1][0]: functions[fields(each[4][0])[1][0]] for each in map(fields, message[4])}
    counts, delays = Counter(), Counter()
    for sample in map(fields, message[2]):
        # The runtime sometimes writes an empty stack as one frame with no name, at address 0.
        frames = (names[place] for place in reversed(unpacked(sample[1])))
        stack = tuple(filter(None, frames)) or ("[no stack]",)
        count, delay = unpacked(sample[2])
        counts[stack] += count
        delays[stack] += delay
    return counts, delays
