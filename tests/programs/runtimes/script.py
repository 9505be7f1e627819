"""Allocates and waits in functions of its own, and in the standard library below them."""

import os
import queue
import sys
import threading
import time

kept = []
lock = threading.Lock()
work = queue.Queue()


def hoard():
    kept.append(bytearray(20 << 20))


def nap():
    time.sleep(0.15)


def contend():
    with lock:
        pass


def await_work():
    work.get()


def hoard_in_child():
    kept.append(bytearray(10 << 20))


def outer():
    hoard()
    if "fork" in sys.argv:
        if os.fork() == 0:
            print(os.getpid(), flush=True)
            hoard_in_child()
            os._exit(0)
        os.wait()
    if "wait" in sys.argv:
        threads = [threading.Thread(target=target) for target in (contend, await_work)]
        with lock:
            for thread in threads:
                thread.start()
            nap()
        work.put(None)


print(os.getpid(), flush=True)
while "serve" in sys.argv and sys.stdin.readline():
    outer()
    print(os.getpid(), flush=True)
outer()
