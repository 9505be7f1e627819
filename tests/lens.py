"""Writes recordings from docs/format.md alone, so that tests can choose every name and number."""

import sqlite3
import struct
import zlib
from collections import namedtuple
from contextlib import closing
from pathlib import Path

UNKNOWN = -(2**63)
TABLE = "CREATE TABLE chunks(id INTEGER PRIMARY KEY, kind INTEGER, checksum INTEGER, data BLOB)"
HEADER, STRINGS, MODULES, FRAMES, IMAGES, SNAPSHOTS, TREES, PROFILES, TIMELINES, NOTES = range(
    1, 11
)
HINT, INCOMPLETE, ESTIMATED = range(3)
COUNTS = {"allocations", "live_count", "temporary"}

Frame = namedtuple(
    "Frame",
    "name file line module build_id address inlined_into",
    defaults=("", 0, "", "", 0, None),
)


def uint(value):
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def integer(value):
    return uint(value * 2 if value >= 0 else -value * 2 - 1)


def text(value):
    return value.encode(errors="surrogateescape") + b"\0"


def zstd(content):
    """A frame of uncompressed blocks."""
    out = struct.pack("<IBBI", 0xFD2FB528, 0x80, 0x38, len(content))
    for start in range(0, len(content) or 1, 65536):
        block = content[start : start + 65536]
        is_last = start + 65536 >= len(content)
        out += (len(block) << 3 | is_last).to_bytes(3, "little") + block
    return out


def column(values):
    packed = zstd(b"".join(map(integer, values)))
    return uint(len(values)) + (uint(len(packed)) + packed if values else b"")


def entries(rows):
    """Each row is {field id: encoded value}."""
    out = uint(len(rows))
    for field in sorted(rows[0]) if rows else ():
        values = b"".join(row[field] for row in rows)
        out += uint(field) + uint(len(values)) + values
    return out + uint(0)


def batch(list_id, first, rows):
    return uint(list_id) + uint(first) + entries(rows)


def write_chunks(path, chunks):
    Path(path).unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            f"PRAGMA synchronous = OFF; PRAGMA application_id = {0x4C454E53};"
            f"PRAGMA user_version = 1; {TABLE}"
        )
        checksum = 0
        for kind, data in chunks:
            checksum = zlib.crc32(bytes([kind]) + data, checksum)
            database.execute("INSERT INTO chunks VALUES(NULL, ?, ?, ?)", (kind, checksum, data))
    return path


def index(table, key):
    return table.setdefault(key, len(table))


def frame_batches(frames):
    strings, modules = {"": 0}, {("", ""): 0}
    batches = b""
    for frame, number in list(frames.items())[1:]:
        row = {
            2: integer(index(strings, frame.name)),
            3: integer(index(strings, frame.file)),
            4: integer(frame.line),
            5: integer(index(modules, (frame.module, frame.build_id))),
            6: integer(frame.address),
            8: uint(number - frames[frame.inlined_into] if frame.inlined_into else 0),
        }
        batches += batch(FRAMES, number, [row])
    rows = [
        {1: integer(index(strings, path)), 2: integer(index(strings, build_id)), 3: integer(3)}
        for path, build_id in list(modules)[1:]
    ]
    texts = [{1: text(string)} for string in list(strings)[1:]]
    return batch(STRINGS, 1, texts) + batch(MODULES, 1, rows) + batches


def add_frame(frames, frame):
    if frame.inlined_into:
        add_frame(frames, frame.inlined_into)
    return index(frames, frame)


def content(
    stacks, metrics=("peak",), notes=(), command=("program",), recorder="heap", profile="heap"
):
    """A profile from {path: value or values}, where a path has names or Frames."""
    frames, nodes, leaves = {None: 0}, {None: 0}, [0]
    for path in stacks:
        node = 0
        for frame in path:
            frame = Frame(frame) if isinstance(frame, str) else frame
            node = index(nodes, (node, add_frame(frames, frame)))
        leaves.append(node)
    links = list(nodes)[1:]
    tree = {
        1: column([node - parent for node, (parent, _) in enumerate(links, 1)]),
        2: column([frame for _, frame in links]),
    }
    rows = [value if isinstance(value, tuple) else (value,) for value in stacks.values()]
    stored = [
        {1: text(name), 2: integer(2 * (name in COUNTS)), 4: column([row[i] for row in rows])}
        for i, name in enumerate(metrics)
    ]
    steps = [node - before for before, node in zip(leaves, leaves[1:])]
    words = uint(len(command)) + b"".join(map(text, command))
    return b"".join(
        [
            batch(HEADER, 0, [{1: text(recorder), 2: words}]),
            frame_batches(frames),
            batch(IMAGES, 0, [{2: integer(42), 6: text("program"), 8: words}]),
            batch(SNAPSHOTS, 0, [{2: text("exit")}]),
            batch(TREES, 0, [tree]),
            batch(PROFILES, 0, [{1: text(profile), 5: column(steps), 6: entries(stored)}]),
            batch(
                NOTES, 0, [{1: integer(kind), 2: integer(-1), 3: text(why)} for kind, why in notes]
            ),
        ]
    )


def write(path, stacks, extra=b"", **options):
    return write_chunks(path, [(1, zstd(content(stacks, **options) + extra))])
