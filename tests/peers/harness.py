"""Times our filters beside their peers, and prints one table. Run it to run every bench_*.py.

A benchmark looks like this:

    def peer(folder: Path, cores: int) -> harness.Work:
        import torchaudio                # in a process of its own; not timed
        return lambda: ...               # timed

    bench = harness.Bench()
    for cores in bench.core_counts:
        if bench.wants("wav2mel, 400 clips", cores):
            folder = harness.recordings(bench.scaled(400), seconds=10)
            bench.compare("wav2mel, 400 clips", cores,
                          ours=harness.Command(f"wav2mel {folder}"),
                          peers={"torchaudio": partial(peer, folder, cores)},
                          per=bench.scaled(400))

All contenders of a row are pinned to the same cores and warmed up. They then take turns, and
the best time of each counts. A peer's process is stopped between its turns, so that its
spinning threads slow no other. Import heavy libraries inside the peer's function: the peer is a
fork of this process, whose memory would count as its own and whose threads would not survive.
"""

import argparse
import ctypes
import multiprocessing
import os
import platform
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import metadata
from multiprocessing.connection import Connection
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("SEDPIPE_BIN", REPO / "build/bin")).resolve()
FOLDER = Path(os.path.relpath(BIN.parent / "bench"))  # generated inputs, kept between runs
RESULTS = FOLDER / "results.tsv"
CORES = sorted(os.sched_getaffinity(0))
CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
# Without these instructions we train in fp32, and the peers' bf16 is emulated.
HAS_BF16 = "avx512_bf16" in CPU_FLAGS
PRECISIONS = ["fp32", "fast"]
# Without these, the peers' int8 sums saturate unless their weights have only 7 bits.
HAS_VNNI = any("vnni" in flag for flag in CPU_FLAGS)
COLUMNS = {
    "row": -46,
    "cores": 5,
    "ours ms": 9,
    "MB": 5,
    "peer": -26,
    "peer ms": 9,
    "peer MB": 7,
    "ratio": 7,
}  # widths; negative aligns left
PR_SET_PDEATHSIG = 1
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h
# What runs unless rows are named: the tables of sedpipe-speed(7).
PAGE_ROWS = (
    "^(crnn-fwd, (one clip|50 clips)|to events|YAMNet, (per|files)|wav2mel, (16|48)"
    "|crnn-train, bce|psds-score, (all|DESED))"
)
# A kernel variant, the flag of the CPUs that run it, and its name in oneDNN, which OpenVINO and
# PyTorch use. ONNX Runtime and LiteRT cannot be held to an instruction set.
HOLDS = {
    "avx2": ("avx2", "AVX2"),
    "avx-vnni": ("avx_vnni", "AVX2_VNNI"),
    "avx512": ("avx512f", "AVX512_CORE"),
}

# One timed run. If it returns a float, those seconds count in place of the clock's.
Work = Callable[[], object]
Setup = Callable[[], Work]


@dataclass
class Command:
    """A shell command, timed from its start, with stdout discarded and the filters on PATH."""

    text: str


@dataclass
class Stepper:
    """A command that prints a heading, then a line per step. Single later steps are timed."""

    text: str


def can_hold(kernel: str) -> bool:
    """Whether this CPU runs the variant, and would choose a better one."""
    return "avx512_vnni" in CPU_FLAGS and HOLDS[kernel][0] in CPU_FLAGS


def held_to(kernel: str) -> dict[str, str]:
    """The variables that keep us and the peers to one instruction set."""
    if not kernel:
        return {}
    wide = kernel == "avx512"
    return {
        "SEDPIPE_KERNEL": kernel,
        "ONEDNN_MAX_CPU_ISA": HOLDS[kernel][1],
        "ATEN_CPU_CAPABILITY": "avx512" if wide else "avx2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX512" if wide else "AVX2",
        "OPENBLAS_CORETYPE": "SkylakeX" if wide else "Haswell",
    }


def peak_megabytes(process: int | str) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


def end_with_parent() -> None:
    """A stopped process would stay for ever."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def shell(text: str, under: str = "") -> float:
    """Runs a command and returns its seconds. Only one that needs a shell pays for one."""
    words = shlex.split(text)
    if re.search(r"[|<>;&*$]", text) or "=" in words[0]:
        words = ["bash", "-e", "-o", "pipefail", "-c", text]
    variables = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
    start = time.perf_counter()
    done = subprocess.run(
        shlex.split(under) + words, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(f"{text}: status {done.returncode}: {os.fsdecode(done.stderr)}")
    return seconds


class CommandRunner:
    def __init__(self, command: Command) -> None:
        self.command = command
        report = FOLDER / f"memory-{os.getpid()}"
        # A child of Python inherits Python's peak; a child of time(1) does not.
        measured = f"time -f %M -o {shlex.quote(str(report))}"
        self.best = shell(command.text, under=measured)
        self.megabytes = int(report.read_text()) / 1024
        report.unlink()

    def run(self) -> float:
        self.best = min(self.best, shell(self.command.text))
        return self.best

    def close(self) -> None:
        pass


class StepperRunner:
    def __init__(self, stepper: Stepper) -> None:
        program, *arguments = shlex.split(stepper.text)
        self.process = subprocess.Popen(
            [BIN / program, *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=end_with_parent,
        )
        self.best = float("inf")
        self.time_next_lines()

    def time_next_lines(self) -> float:
        """The seconds between them. The process is stopped before and after."""
        assert self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        self.process.stdout.readline()
        start = time.perf_counter()
        if not self.process.stdout.readline():
            raise RuntimeError(f"{self.process.args!r} has ended")
        seconds = time.perf_counter() - start
        self.process.send_signal(signal.SIGSTOP)
        self.megabytes = peak_megabytes(self.process.pid)
        return seconds

    def run(self) -> float:
        self.best = min(self.best, self.time_next_lines())
        return self.best

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def serve(setup: Setup, parent: Connection) -> None:
    end_with_parent()
    # By default glibc hands each large array back to the kernel, to be faulted in again.
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, -1)
    work = setup()
    while True:
        start = time.perf_counter()
        result = work()
        seconds = result if isinstance(result, float) else time.perf_counter() - start
        parent.send((seconds, peak_megabytes("self")))
        parent.recv()


class PeerRunner:
    def __init__(self, setup: Setup) -> None:
        context = multiprocessing.get_context("fork")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(setup, theirs))
        self.process.start()
        theirs.close()
        self.best = float("inf")
        self.collect()  # the first run, which is the warm-up unless it turns out the best

    def signal(self, number: int) -> None:
        assert self.process.pid
        os.kill(self.process.pid, number)

    def collect(self) -> float:
        seconds, self.megabytes = self.connection.recv()
        self.signal(signal.SIGSTOP)
        self.best = min(self.best, seconds)
        return self.best

    def run(self) -> float:
        self.signal(signal.SIGCONT)
        self.connection.send(None)
        return self.collect()

    def close(self) -> None:
        self.process.kill()
        self.process.join()


def print_row(cells: list[str]) -> None:
    padded = (
        cell.ljust(-width) if width < 0 else cell.rjust(width)
        for cell, width in zip(cells, COLUMNS.values(), strict=True)
    )
    print("  ".join(padded), flush=True)
    with RESULTS.open("a") as results:
        print(*cells, sep="\t", file=results)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{0 if seconds >= 1 else 2 if seconds >= 0.001 else 3}f}"


class Bench:
    """The rows that the command line selects."""

    def __init__(self) -> None:
        parser = argparse.ArgumentParser(description="Times sedpipe beside its peers.")
        parser.add_argument("rows", nargs="?", default="", help="a regular expression; . is all")
        parser.add_argument("--quick", action="store_true", help="a tenth of the input, one turn")
        parser.add_argument("--cores", type=int, choices=range(1, len(CORES) + 1))
        arguments = parser.parse_args()
        self.rows: str = arguments.rows or PAGE_ROWS
        self.quick: bool = arguments.quick
        self.core_counts = [arguments.cores] if arguments.cores else sorted({1, len(CORES)})
        FOLDER.mkdir(parents=True, exist_ok=True)
        # A preset core type would halve OpenBLAS's speed, ours and the peers' alike.
        presets = [name for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE") if name in os.environ]
        if presets:
            kept = {name: value for name, value in os.environ.items() if name not in presets}
            os.execve(sys.executable, sys.orig_argv, kept)

    def wants(self, name: str, cores: int | None = None) -> bool:
        chosen = cores is None or cores in self.core_counts
        return chosen and re.search(self.rows, name) is not None

    def scaled(self, amount: int) -> int:
        """A count of clips or seconds: a tenth of it in a quick run."""
        return max(1, amount // 10) if self.quick else amount

    def compare(
        self,
        name: str,
        cores: int,
        ours: Command | Mapping[str, Command | Stepper],
        peers: Mapping[str, Command | Setup],
        per: float = 1,
        seconds: float = 3,
        shown: Callable[[str, str], bool] = lambda label, peer: True,
        kernel: str = "",
    ) -> None:
        """Prints a line per peer, and per entry if `ours` names several commands.

        Times are divided by `per`. Turns go on for about `seconds`; there is always one.
        `shown` picks the pairs of our label and a peer that are worth a line.
        `kernel` holds all of them to an instruction set.
        """
        if not self.wants(name, cores):
            return
        labelled = {"": ours} if isinstance(ours, Command) else ours
        runners: list[CommandRunner | StepperRunner | PeerRunner] = []
        os.sched_setaffinity(0, CORES[:cores])
        os.environ.update(held_to(kernel))
        try:
            for each in [*labelled.values(), *peers.values()]:
                if isinstance(each, Command):
                    runners.append(CommandRunner(each))
                elif isinstance(each, Stepper):
                    runners.append(StepperRunner(each))
                else:
                    runners.append(PeerRunner(each))
            deadline = time.monotonic() + seconds / (10 if self.quick else 1)
            best = [runner.run() / per for runner in runners]
            while time.monotonic() < deadline:
                best = [runner.run() / per for runner in runners]
        finally:
            os.sched_setaffinity(0, CORES)
            for variable in held_to(kernel):
                del os.environ[variable]
            for runner in runners:
                runner.close()

        cells = [
            [milliseconds(t), f"{r.megabytes:.0f}"] for t, r in zip(best, runners, strict=True)
        ]
        for mine, label in enumerate(labelled):
            start = [f"{name}, {label}" if label else name, str(cores), *cells[mine]]
            for theirs, peer in enumerate(peers, len(labelled)):
                if shown(label, peer):
                    print_row([*start, peer, *cells[theirs], f"{best[theirs] / best[mine]:.2f}x"])
            if not peers:
                print_row([*start, "", "", "", ""])


def generated(name: str, make: Callable[[Path], object]) -> Path:
    """A file or folder of the benchmarks' inputs. If it is missing, `make` writes it, in a fork."""
    path = FOLDER / name
    if not path.exists():
        partial = FOLDER / "partial" / name
        shutil.rmtree(partial.parent, ignore_errors=True)
        partial.parent.mkdir(parents=True)
        process = multiprocessing.get_context("fork").Process(target=make, args=(partial,))
        process.start()
        process.join()
        if process.exitcode:
            raise RuntimeError(f"could not make {path}")
        partial.rename(path)
    return path


def output_of(name: str, command: str) -> Path:
    return generated(name, lambda path: shell(f"{command} > {path}"))


def recordings(
    count: int, seconds: float, rate: int = 16000, channels: int = 1, extension: str = "wav"
) -> Path:
    """A folder of seeded recordings: noise, with a tone that comes and goes."""

    def transcode(folder: Path) -> None:
        folder.mkdir()
        for path in sources.iterdir():
            shell(f"ffmpeg -nostdin -i {path} -aac_coder fast {folder / path.stem}.m4a")

    def make(folder: Path) -> None:
        import numpy as np
        import soundfile

        folder.mkdir()
        random = np.random.default_rng(count)
        samples = round(seconds * rate)
        for clip in range(count):
            with soundfile.SoundFile(folder / f"{clip:05}.{extension}", "w", rate, channels) as out:
                for start in range(0, samples, rate):
                    length = min(rate, samples - start)
                    phase = np.arange(length, dtype="f") * (random.uniform(600, 20000) / rate)
                    tone = np.sin(phase)[:, None] * random.choice([0, 0.05, 0.4])
                    out.write(tone + random.uniform(-0.02, 0.02, (length, channels)))

    name = f"{count}x{seconds:g}s-{rate}Hz-{channels}ch-{extension}"
    if extension != "m4a":
        return generated(name, make)
    sources = recordings(count, seconds, rate, channels)
    return generated(name, transcode)


def blas_in_use() -> str:
    linked = subprocess.run(["ldd", BIN / "crnn-train"], capture_output=True, text=True).stdout
    for path in re.findall(r"=> (\S*libopenblas\S*)", linked):
        library = ctypes.CDLL(path)
        library.openblas_get_config.restype = ctypes.c_char_p
        library.openblas_get_corename.restype = ctypes.c_char_p
        version = b" ".join(library.openblas_get_config().split()[:2])
        return f"{version.decode()} ({library.openblas_get_corename().decode()})"
    return "no OpenBLAS"


def print_heading() -> None:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{(processor or [platform.machine()])[0]}, {len(CORES)} cores, {blas_in_use()}")
    wanted = re.findall(r"^[\w-]+", (REPO / "tests/peers/requirements.txt").read_text(), re.M)
    versions = [
        f"{name} {found.version}" for name in wanted for found in metadata.distributions(name=name)
    ]
    print(f"Python {platform.python_version()}", *versions, sep=", ")
    print("Best times, per clip where a row has many. A ratio below 1 is a row that we lose.")
    print("Our time includes starting the process; a peer's does not, unless the row says so.")
    print("MB is the peak of the largest process.\n")
    RESULTS.unlink(missing_ok=True)
    print_row(list(COLUMNS))


def main() -> int:
    Bench()
    print_heading()
    scripts = sorted(Path(__file__).parent.glob("bench_*.py"))
    failed = [s.name for s in scripts if subprocess.call([sys.executable, s, *sys.argv[1:]])]
    if failed:
        print("failed:", *failed, file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
