"""--format heap_dump, against addresses that the program itself reports."""

import json
from collections import Counter

import pytest
from growing import MIB, growing
from support import build, heap, proclens

pytestmark = pytest.mark.usefixtures("folder")


def dump(*arguments):
    return json.loads(proclens(*arguments, "--format", "heap_dump").stdout)


def test_blocks_and_stacks_have_the_programs_addresses():
    with growing() as program:
        program.tell("f")
        result = dump("snapshot", program.pid, "-x")
    blocks, stacks = result["allocs"], result["stacks"]
    table, arena = blocks[f"{program.table:x}"], blocks[f"{program.arena:x}"]
    assert (table["l"], table["f"], arena["l"], arena["f"]) == (3 * MIB, 1, 2 * MIB, 2)
    assert stacks[table["s"]]["f"][1] == program.caller
    assert sum(block["l"] == 64 for block in blocks.values()) == 100000
    sums = Counter()
    for block in blocks.values():
        sums[block["s"]] += block["l"]
    assert sums == {key: stack["l"] for key, stack in stacks.items()}
    assert result["total_allocated"] == sum(sums.values())
    assert (result["num_allocs"], result["num_stacks"]) == (len(blocks), len(stacks))


def test_stacks_are_the_same_without_blocks():
    with growing() as program:
        program.tell("f")
        proclens("snapshot", program.pid, "-o", "plain.lens")
        proclens("snapshot", program.pid, "-x", "-o", "blocks.lens")
    plain, full = dump("report", "plain.lens"), dump("report", "blocks.lens")
    assert list(plain) == list(full) == ["total_allocated", "num_allocs", "num_stacks", "stacks"]
    assert plain["num_allocs"] == full["num_allocs"]
    assert sorted(map(str, plain["stacks"].values())) == sorted(map(str, full["stacks"].values()))
    assert dump("report", "blocks.lens", "-x", "--focus", "map_arena")["num_allocs"] == 1
    refusal = proclens("report", "plain.lens", "-x", "--format", "heap_dump", status=1)
    assert "proclens snapshot -x" in refusal.stderr and not refusal.stdout


def test_a_heap_recording_has_what_was_live_at_exit():
    recording = heap(build("growing.c", "-fno-builtin"), input="")
    caller = int(recording.stdout.split()[3], 0)
    stacks = dump("report", recording.path)["stacks"].values()
    assert [stack["l"] for stack in stacks if stack["f"][1] == caller] == [3 * MIB]


def test_what_cannot_be_dumped():
    with growing(tracked=False) as program:
        untracked = proclens("snapshot", program.pid, "--format", "heap_dump", status=1)
    assert "proclens heap -- CMD" in untracked.stderr
    path = heap("sh", "-c", "/bin/true; /bin/true").path
    assert "--process" in proclens("report", path, "--format", "heap_dump", status=2).stderr
    refused = proclens("report", path, "--format", "heap_dump", "--base", "@1", status=2)
    assert "--base does not apply" in refused.stderr
