"""Usage: slow_link.py SECONDS REPORT COMMAND...

Runs a command behind a link whose round trip takes SECONDS, and writes what it saw as JSON.
"""

import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

AGENT_MAGIC = b"roclens1"

delay = float(sys.argv[1]) / 2
command = subprocess.Popen(sys.argv[3:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
seen = {"connected": None, "bytes": 0, "round_trips": 0}
# The longest chain of requests and replies that has arrived at each end.
depths = {"there": 0, "here": 0}


def take(fd, stamp, line):
    while data := os.read(fd, 1 << 20):
        line.put((time.monotonic() + delay, stamp(), data))
    line.put((time.monotonic() + delay, 0, b""))


def carry(fd, stamp, end):
    """Yields what `fd` gives, each piece when it is due."""
    line = queue.SimpleQueue()
    threading.Thread(target=take, args=(fd, stamp, line), daemon=True).start()
    while True:
        due, depth, data = line.get()
        time.sleep(max(due - time.monotonic(), 0))
        if not data:
            return
        depths[end] = max(depths[end], depth)
        yield data


def carry_replies():
    for data in carry(command.stdout.fileno(), lambda: depths["there"], "here"):
        if not seen["connected"] and AGENT_MAGIC in data:
            seen.update(connected=time.monotonic(), bytes=0, connecting_trips=depths["here"])
        seen["bytes"] += len(data)
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


threading.Thread(target=carry_replies, daemon=True).start()
for request in carry(0, lambda: depths["here"] + 1, "there"):
    command.stdin.write(request)
    command.stdin.flush()
agent = Path(f"/proc/{command.pid}")
seen["peak"] = 1024 * int(re.search(r"VmHWM:\s*(\d+)", (agent / "status").read_text())[1])
seen["size"] = (agent / "exe").stat().st_size
seen["round_trips"] = depths["here"] - seen["connecting_trips"]
Path(sys.argv[2]).write_text(json.dumps(seen))
command.stdin.close()
os._exit(command.wait())
