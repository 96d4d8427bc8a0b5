#!/usr/bin/env python3
"""Print what attaching must leave as it was in a process, as lines to compare: state.py PID."""

import hashlib
import os
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

GLIBC_SIGNALS = 3 << 31  # which it handles from the first thread on
ALLOCATORS_THREAD = "thread jemalloc_bg_thd"  # it starts more of them when it meets new threads
GUESTS = ("calltap", "liburcu", "libZy", "libgcc_s", "memfd:")


@dataclass
class Mapping:
    start: int
    end: int
    modes: str
    offset: int
    path: str

    @property
    def is_guest(self) -> bool:
        return any(word in self.path for word in GUESTS)


def mappings_of(folder: Path) -> list[Mapping]:
    found = []
    for line in (folder / "maps").read_text().splitlines():
        span, modes, offset, _, _, *path = line.split(maxsplit=5)
        start, end = (int(address, 16) for address in span.split("-"))
        found.append(Mapping(start, end, modes, int(offset, 16), "".join(path)))
    return found


def changes_in_modules(folder: Path) -> list[str]:
    """Code and constants that differ from their files, and data that points at calltap's code."""
    mappings = mappings_of(folder)
    ours = [m for m in mappings if "x" in m.modes and (m.path == "" or "/wrappers/" in m.path)]
    lowest, highest = (ours[0].start, ours[-1].end) if ours else (0, 0)
    changes = []
    with (folder / "mem").open("rb", buffering=0) as memory:
        for mapping in mappings:
            if not mapping.path.startswith("/") or mapping.is_guest or mapping.modes[::3] != "rp":
                continue
            if mapping.modes.startswith("rwx"):
                changes.append(f"writable code in {mapping.path}")
            try:
                held = os.pread(memory.fileno(), mapping.end - mapping.start, mapping.start)
                with open(f"{folder}/root{mapping.path}", "rb") as file:
                    stored = os.pread(file.fileno(), len(held), mapping.offset)
            except OSError:
                continue
            if "x" in mapping.modes or (mapping.offset == 0 and "w" not in mapping.modes):
                if held[:len(stored)] != stored:
                    changes.append(f"{mapping.path} differs at {mapping.offset:#x}: {hashlib.sha1(held).hexdigest()}")
            elif held != stored:
                changes += [f"{mapping.path} at {mapping.offset + 8 * index:#x} points at calltap's {m.path}+{word - m.start:#x}"
                            for index, (word,) in enumerate(struct.iter_unpack("Q", held))
                            if lowest <= word < highest for m in ours if m.start <= word < m.end and word % 4096]  # not where a mapping once was
    return changes


def state_of(pid: int, has_clients: bool = False) -> list[str]:
    """With has_clients, the sockets below 512 come and go."""
    threads = sorted(Path(f"/proc/{pid}/task").iterdir())
    folder = Path("/proc") / next(t.name for t in threads if (t / "maps").read_text())
    status = dict(line.split(":\t", 1) for line in (folder / "status").read_text().splitlines() if ":\t" in line)
    lines = [f"thread {(thread / 'comm').read_text().strip()}" for thread in threads]
    lines = [line for line in lines if line != ALLOCATORS_THREAD]
    for descriptor in sorted((folder / "fd").iterdir()):
        if not has_clients or int(descriptor.name) >= 512:
            lines.append(f"descriptor {descriptor.name}")
    lines.append(f"handles {int(status['SigCgt'], 16) & ~GLIBC_SIGNALS:x}, ignores {int(status['SigIgn'], 16) & ~GLIBC_SIGNALS:x}")
    lines.append(f"tracer {status['TracerPid']}, timers {(folder / 'timers').read_text().count('ID:')}")
    lines += [f"maps {m.path}" for m in mappings_of(folder) if ".calltap" in m.path or "perf_event" in m.path]
    return lines + changes_in_modules(folder)


if __name__ == "__main__":
    print("\n".join(state_of(int(sys.argv[1]))))
