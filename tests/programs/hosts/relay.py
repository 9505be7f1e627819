"""relay.py MODE VALUE COMMAND...: a prefix for exec: that stands between proclens and its agent.

count FILE     writes a line to FILE for each request
cut N          ends the link after N bytes from the agent
scramble SEED  changes some of the agent's bytes
flood N        adds pieces without end to the first reply, which are about pid N
pair KIND      holds back the first request of that kind, and what follows, until a second comes
"""

import os
import random
import struct
import subprocess
import sys
import threading

HEADER = struct.Struct("<IIIHH")
mode, value, *command = sys.argv[1:]
child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
ready = threading.Event()


def send(file, data):
    try:
        file.write(data)
        file.flush()
    except OSError:
        os._exit(0)


def pass_requests():
    pending, held, kinds = b"", b"", []
    while data := os.read(0, 1 << 16):
        pending += data if ready.is_set() and mode in ("count", "pair") else b""
        while len(pending) >= HEADER.size + (size := int.from_bytes(pending[:4], "little")):
            kinds.append(HEADER.unpack_from(pending)[3])
            if mode == "count":
                with open(value, "a") as log:
                    print(kinds[-1], file=log)
            pending = pending[HEADER.size + size :]
        held += data
        if mode != "pair" or kinds.count(int(value)) != 1:
            send(child.stdin, held)
            held = b""
    os._exit(0)


def scramble(chance, data):
    data = bytearray(data)
    for _ in range(chance.choice([0, 0, 0, 1, 3]) if data else 0):
        data[chance.randrange(len(data))] = chance.choice([0, 1, 127, 128, 255, *b"09f- \n"])
    return data


threading.Thread(target=pass_requests, daemon=True).start()
while not ready.is_set() and (line := child.stdout.readline()):
    if line.endswith(b" ready\n"):
        ready.set()
    send(sys.stdout.buffer, line)

chance, total = random.Random(value), 0
while header := child.stdout.read(HEADER.size):
    size, call, *_ = HEADER.unpack(header)
    body = child.stdout.read(size)
    total += HEADER.size + size
    if mode == "cut" and total > int(value):
        sys.exit("relay: the cable is cut")
    while mode == "flood" and call:
        send(sys.stdout.buffer, HEADER.pack(1 << 16, call, int(value), 0, 0) + bytes(1 << 16))
    send(
        sys.stdout.buffer,
        header + (scramble(chance, body) if mode == "scramble" and call else body),
    )
