"""relay.py MODE VALUE COMMAND...: a prefix for exec: that stands between proclens and its agent.

count FILE     writes a line to FILE for each request
cut N          ends the link after N bytes from the agent
scramble SEED  changes some of the agent's bytes
flood N        adds pieces without end to the first reply, which are about pid N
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
    pending = b""
    while data := os.read(0, 1 << 16):
        pending += data if ready.is_set() and mode == "count" else b""
        while len(pending) >= HEADER.size + (size := int.from_bytes(pending[:4], "little")):
            with open(value, "a") as log:
                print(HEADER.unpack_from(pending)[3], file=log)
            pending = pending[HEADER.size + size :]
        send(child.stdin, data)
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
