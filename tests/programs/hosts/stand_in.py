"""A prefix for exec: that skips the sending of the agent.

stand_in.py run COMMAND... sh   becomes COMMAND, which is an agent
stand_in.py pages SIZE sh       plays a machine with such pages, and one process with pid 7
"""

import os
import struct
import sys

HEADER = struct.Struct("<IIIHH")
MAGIC, END, ENOENT = 0x31736E656C636F72, 0xFFFF, 2
PRESENT_AND_SOLE = (1 << 63 | 1 << 56) >> 55


def send(call, item, part, body=b"", error=0):
    os.write(1, HEADER.pack(len(body), call, item, part, error) + body)


def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def play(page):
    """Of eight pages, the second and third are resident."""
    start, kibibytes = 1 << 30, 2 * page >> 10
    sizes = dict.fromkeys(["Shared_Clean", "Shared_Dirty", "Private_Clean", "Swap", "SwapPss"], 0)
    sizes |= dict.fromkeys(["Rss", "Pss", "Private_Dirty", "Anonymous"], kibibytes)
    smaps = f"{start:x}-{start + 8 * page:x} rw-p 00000000 00:00 0 [heap]\n"
    files = {
        b"fstat": b"7 (far) S" + b" 1" * 30,
        b"fstatus": b"Tgid: 7\nUid: 0 0 0 0\n",
        b"msmaps": (smaps + "".join(f"{key}: {size} kB\n" for key, size in sizes.items())).encode(),
        b"omaps": b"",
        b"w": number(start // page + 1) + number(2) + number(PRESENT_AND_SOLE),
    }
    send(0, 0, 0, struct.pack("<QQIIii8x72s128x", MAGIC, 1, page, 100, 8, 0, b"far"))
    send(0, 0, 0, b"\0")
    while header := sys.stdin.buffer.read(HEADER.size):
        size, call, *_ = HEADER.unpack(header)
        body = sys.stdin.buffer.read(size)
        for part, reading in enumerate(body[1:].split(b"\0")[: body[0]]):
            send(call, 7, part, files.get(reading, b""), 0 if reading in files else ENOENT)
        send(call, 0, END)


script = b""
while not script.endswith(b'"$_reasons"\n}\n'):
    script += os.read(0, 1 << 16)
os.write(1, script.split(b"mark=")[1].split()[0] + b" ready\n")
if sys.argv[1] == "run":
    os.execvp(sys.argv[2], sys.argv[2:-1])
play(int(sys.argv[2]))
