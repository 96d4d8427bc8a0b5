"""The benchmark's programs, built against an installed calltap when they are first needed."""

from functools import cached_property
from pathlib import Path

from harness import SOURCES, Word, build, run
from pacing import place, run_paced

def run_loop(*command: Word, env: dict[str, str] | None = None) -> tuple[float, int]:
    """The nanoseconds for one iteration, and how many there were."""
    if place.member is not None:
        return run_paced(command, env or {})
    nanoseconds, iterations = run(*command, env=env).split()
    return float(nanoseconds), int(iterations)


class Workers:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def build_shared(self) -> None:
        """Those that the threads of a group would otherwise build at once."""
        _ = self.own, self.probed, self.wrapper, self.without_layer

    @cached_property
    def probed(self) -> Path:
        path = self.folder / "probed_worker"
        run("cc", "-O2", "-g", "-D_GNU_SOURCE", SOURCES / "probed_worker.c", "-o", path, self.libraries[0],
            f"-Wl,-rpath,{self.folder}")
        return path

    def make(self, name: str, package: str, *flags: Word) -> Path:
        return build(self.folder / name, f"{name}.c", package, *flags)

    @cached_property
    def libraries(self) -> list[Path]:
        bare = build(self.folder / "libbare.so", "bare.c", "calltap", "-shared", "-fPIC")
        subject = build(self.folder / "libsubject.so", "subject.c", "calltap", "-shared", "-fPIC",
                        "-Wl,-soname,libsubject.so", bare)
        return [subject, bare]

    @cached_property
    def own(self) -> Path:
        return self.make("worker", "calltap", *self.libraries, f"-Wl,-rpath,{self.folder}")

    def optional(self, name: str, *flags: Word) -> Path:
        library = build(self.folder / f"lib{name}.so", "plain.c", "calltap", "-shared", "-fPIC",
                        "-Wl,--as-needed", *flags)
        return build(self.folder / name, "optional.c", "calltap", library, "-Wl,--as-needed")

    @cached_property
    def without_layer(self) -> Path:
        return self.optional("without_layer")

    @cached_property
    def with_layer(self) -> Path:
        layer = self.folder / "layer"
        run("calltap", "wrap", "--source-only", "--optional", "--header", SOURCES / "plain.h",
            "--name", "plain", "-o", layer)
        return self.optional("with_layer", "-include", layer / "plain_rename.h", layer / "plain_trace.c")

    @cached_property
    def ucx(self) -> Path:
        return self.make("ucx_worker", "ucx")

    @cached_property
    def lttng(self) -> Path:
        return self.make("lttng_worker", "lttng-ust", self.libraries[0], f"-Wl,-rpath,{self.folder}")

    @cached_property
    def load(self) -> Path:
        return self.make("load", "calltap")

    @cached_property
    def steady(self) -> Path:
        return self.make("steady", "calltap")

    @cached_property
    def handler(self) -> Path:
        return self.make("handler", "calltap")

    @cached_property
    def wrapper(self) -> Path:
        run("calltap", "wrap", "--header", SOURCES / "plain.h", "--library", self.libraries[0],
            "--name", "wrapped", "-o", self.folder / "wrapper")
        return self.folder / "wrapper"
