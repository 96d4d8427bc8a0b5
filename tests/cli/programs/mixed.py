"""What Python programs do. The first argument names one of the functions at the end."""

import os
import sqlite3
import sys
import threading
import time

KEPT = []


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(20000))  # spin's line


class Shop:
    def größe(self):
        spin(0.1)  # größe's line


def called_back():
    spin(0.1)


def query():
    database = sqlite3.connect(":memory:")
    database.create_function("f", 0, called_back)
    database.execute("select f()").fetchall()  # query's line


def produce():
    yield spin(0.2)


def mixes():
    list(produce())
    Shop().größe()
    thread = threading.Thread(target=query)
    thread.start()
    thread.join()


def hoard():
    return bytearray(5_000_000)  # hoard's line


def allocates():
    query()
    hoard()


def descend(depth):
    return descend(depth - 1) if depth > 0 else spin(0.1)


def recurses():
    descend(800)


def churns():
    """Frames and code are made and freed all the time, and calls go in and out of C."""
    def generate(depth):
        yield from generate(depth - 1) if depth > 0 else (1, 2)

    def work():
        end = time.thread_time() + 0.25
        number = 0
        while time.thread_time() < end:
            number += 1
            exec(f"def made_{number}(x): return sorted(generate(x), key=lambda y: -y)\nmade_{number}(40)", {"generate": generate})

    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    threading.Thread(target=lambda: [query() for _ in range(1000)], daemon=True).start()
    for thread in threads:
        thread.join()
    print("done")


def reuses_code():
    """Each piece of code comes to lie where the last one was."""
    for number in range(20):
        exec(compile("kept.append(bytes(5000))", f"piece_{number:02}.py", "exec"), {"kept": KEPT})


def forks():
    if os.fork() == 0:
        Shop().größe()
        sys.exit(0)
    os.wait()


def nap():
    time.sleep(0.2)  # nap's line


def serves():
    print("ready", flush=True)
    while sys.stdin.read(1):
        mixes()
        print("served", flush=True)


globals()[sys.argv[1]]()
