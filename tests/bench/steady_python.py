"""As steady.c, in Python and 20 calls deep. A profiler that stops the process shows in it too."""

import statistics
import time

DEPTH = 20
PIECES = 256


def work(depth: int) -> int:
    return work(depth - 1) if depth > 0 else sum(number * number for number in range(300))


def main() -> None:
    start = time.perf_counter()
    taken = due = 0.0
    while time.perf_counter() - start < 1:
        pieces = []
        last = time.perf_counter()
        for _ in range(PIECES):
            work(DEPTH)
            pieces.append(time.perf_counter() - last)
            last += pieces[-1]
        taken += sum(pieces)
        due += PIECES * statistics.median(pieces)
    print(f"{100 * taken / due:.3f} {time.perf_counter() - start:.3f}")


if __name__ == "__main__":
    main()
