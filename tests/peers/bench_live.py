"""The live pipeline with home.bin, or $LIVE_MODEL, beside YAMNet in LiteRT at its 0.48 s hop.

Cost: both get raw audio in real time, in blocks of 64 ms. 1 ms of CPU per second is 0.1% of a core.
MB is resident memory after start-up, summed over the processes, so shared libraries count in each.

Delay: the audio time from a true onset in the dev scenes of $SEDPIPE_SHARED to the moment that an
onset of its class can be printed, for the events that a system finds.
"""

import csv
import fcntl
import json
import math
import os
import re
import shlex
import subprocess
import sys
import termios
import time
from collections import defaultdict
from pathlib import Path

import harness
import msgpack
import numpy as np
import soundfile
import yamnet_live
from runtimes import Array

SHARED = Path(os.environ.get("SEDPIPE_SHARED", ""))
DEV, YAMNET = SHARED / "corpus/dev", SHARED / "pretrained/yamnet"
MODEL, PEER = os.environ.get("LIVE_MODEL", "home.bin"), "YAMNet, LiteRT int8"
RATE, BLOCK = 16000, 1024  # in samples
START_UP, PACED = 3, 15  # in seconds
LATEST = 1  # the seconds after an event's end in which a report still counts

Reports = dict[tuple[str, str], list[float]]  # by clip and class: when an onset was printed


def samples_of(path: Path) -> Array:
    samples, rate = soundfile.read(path, dtype="float32")
    assert rate == RATE and samples.ndim == 1
    return samples


def start(commands: list[str]) -> list[subprocess.Popen[bytes]]:
    """A pipeline, with pipes at both ends."""
    variables = {**os.environ, "PATH": f"{harness.BIN}:{os.environ['PATH']}"}
    variables["OPENBLAS_NUM_THREADS"] = "1"
    stages: list[subprocess.Popen[bytes]] = []
    for command in commands:
        source = stages[-1].stdout if stages else subprocess.PIPE
        stages.append(
            subprocess.Popen(
                shlex.split(command), 0, stdin=source, stdout=subprocess.PIPE, env=variables
            )
        )
    return stages


def finish(stages: list[subprocess.Popen[bytes]]) -> None:
    assert stages[0].stdin and stages[-1].stdout
    stages[0].stdin.close()
    stages[-1].stdout.read()
    for stage in stages:
        if stage.wait():
            raise RuntimeError(f"{stage.args!r}: status {stage.returncode}")


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def paced(commands: list[str], scenes: list[Path], seconds: int) -> list[tuple[float, float]]:
    """Each stage's CPU seconds per second of audio, and megabytes."""
    audio = np.concatenate([samples_of(path) for path in scenes[:4]]).clip(-1, 1)
    raw = (audio * 32767).astype("<i2")
    stages, begun = start(commands), time.monotonic()
    assert stages[0].stdin
    first, count = START_UP * RATE // BLOCK, seconds * RATE // BLOCK
    for block in range(first + count + 1):
        time.sleep(max(0, begun + block * BLOCK / RATE - time.monotonic()))
        if block == first:
            before = [cpu_seconds(stage.pid) for stage in stages]
        if block < first + count:
            stages[0].stdin.write(raw[block * BLOCK :][:BLOCK].tobytes())
    costs = []
    for stage, earlier in zip(stages, before, strict=True):
        resident = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{stage.pid}/status").read_text())[0]
        share = (cpu_seconds(stage.pid) - earlier) * RATE / (count * BLOCK)
        costs.append((share, int(resident) / 1024))
    finish(stages)
    return costs


def compare_cost(scenes: list[Path], seconds: int) -> None:
    script = Path(__file__).with_name("yamnet_live.py")
    command = shlex.join([sys.executable, str(script), str(YAMNET / "yamnet.tflite")])
    [(theirs, their_memory)] = paced([command], scenes, seconds)
    for precision in harness.PRECISIONS:
        stages = [
            f"wav2mel -m {MODEL} --raw s16 --rate {RATE} --live",
            f"crnn-fwd -m {MODEL} --precision {precision}",
            "thresh-events -f jsonl",
        ]
        costs = paced(stages, scenes, seconds)
        ours, memory = map(sum, zip(*costs, strict=True))
        row = [f"live, CPU per second, {precision}", "1", harness.milliseconds(ours)]
        peer = [PEER, harness.milliseconds(theirs), f"{their_memory:.0f}", f"{theirs / ours:.2f}x"]
        harness.print_row([*row, f"{memory:.1f}", *peer])
        for stage, (share, megabytes) in zip(stages, costs, strict=True):
            row = [f"live, of that {stage.split()[0]}", "1", harness.milliseconds(share)]
            harness.print_row([*row, f"{megabytes:.1f}", "", "", "", ""])


def wait_until_idle(stage: subprocess.Popen[bytes]) -> None:
    """Until it has read all of its input, and sleeps."""
    assert stage.stdin
    state = Path(f"/proc/{stage.pid}/stat")
    while (
        any(fcntl.ioctl(stage.stdin, termios.FIONREAD, bytes(4))) or ") S " not in state.read_text()
    ):
        if stage.poll() is not None:
            raise RuntimeError(f"{stage.args!r} ended early")
        os.sched_yield()


def our_reports(scenes: list[Path], look_ahead: float) -> Reports:
    """Hands thresh-events one frame at a time, and sees after which one each onset comes.

    A frame is there once the look-ahead has passed.
    """
    paths = shlex.join(map(str, scenes))
    network = start([f"wav2mel -m {MODEL} {paths}", f"crnn-fwd -m {MODEL} --live"])
    [events] = start(["thresh-events -f jsonl"])
    assert network[-1].stdout and events.stdin and events.stdout
    os.set_blocking(events.stdout.fileno(), False)
    records = msgpack.Unpacker(network[-1].stdout)
    header = next(records)
    events.stdin.write(msgpack.packb(header))
    period = header["hop"] / header["rate"]
    reports: Reports = defaultdict(list)
    frames = 0
    for record in records:
        events.stdin.write(msgpack.packb(record))
        frames = 0 if record["type"] == "clip" else frames + (record["type"] == "frames")
        if record["type"] not in ("frames", "clip_end"):
            continue
        wait_until_idle(events)
        now = frames * period + look_ahead
        for line in map(json.loads, (events.stdout.read() or b"").splitlines()):
            if line["type"] == "onset":
                reports[Path(line["filename"]).name, line["event_label"]].append(now)
    finish(network)
    finish([events])
    return reports


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def yamnet_reports(scenes: list[Path]) -> Reports:
    """A class of ours is on while any of its AudioSet classes is above the threshold."""
    names = (YAMNET / "classes.txt").read_text().splitlines()
    sources = {
        row["class"]: [names.index(name) for name in row["audioset"].split("|")]
        for row in rows_of(YAMNET.parent / "desed-classes.tsv")
    }
    score = yamnet_live.scorer(str(YAMNET / "yamnet.tflite"))
    reports: Reports = defaultdict(list)
    for path in scenes:
        samples, heard = np.pad(samples_of(path), (0, yamnet_live.READ)), 0
        before: set[str] = set()
        for end in range(yamnet_live.FIRST_READ, len(samples), yamnet_live.READ):
            above = score(samples[heard:end]) > yamnet_live.THRESHOLD
            active = {label for label, columns in sources.items() if above[columns].any()}
            for label in active - before:
                reports[path.name, label].append(end / RATE)
            heard, before = end, active
    return reports


def delays(events: list[dict[str, str]], reports: Reports) -> list[float]:
    """A report goes to the last event of its class that began before it; the first one counts."""
    spans = defaultdict(list)
    for event in events:
        span = float(event["onset"]), float(event["offset"])
        spans[event["filename"], event["event_label"]].append(span)
    found: dict[object, float] = {}
    for key, times in reports.items():
        for when in times:
            begun = [span for span in spans[key] if span[0] <= when]
            if begun and when <= max(begun)[1] + LATEST:
                found.setdefault((key, max(begun)), when - max(begun)[0])
    return list(found.values())


def compare_delay(scenes: list[Path], look_ahead: float) -> None:
    names = {path.name for path in scenes}
    events = [
        row for row in rows_of(DEV / "strong.tsv") if row["filename"] in names and row["onset"]
    ]
    ours = delays(events, our_reports(scenes, look_ahead))
    theirs = delays(events, yamnet_reports(scenes))
    for name, percent in ("median", 50), ("95th percentile", 95):
        mine, other = (float(np.percentile(each or [math.nan], percent)) for each in (ours, theirs))
        row = [f"live, onset delay, {name}", "1", f"{1000 * mine:.0f}", ""]
        harness.print_row([*row, PEER, f"{1000 * other:.0f}", "", f"{other / mine:.2f}x"])
    print(f"Of {len(events)} onsets, {MODEL} reports {len(ours)} and YAMNet {len(theirs)}.")


def main() -> None:
    bench = harness.Bench()
    cost, delay = bench.wants("live, CPU per second"), bench.wants("live, onset delay")
    if not cost and not delay:
        return
    if not DEV.is_dir() or not YAMNET.is_dir():
        print("live: skipped, since SEDPIPE_SHARED does not name the corpus and the networks")
        return
    info = subprocess.check_output([harness.BIN / "crnn-model", "info", MODEL], text=True)
    look_ahead = float(re.findall(r"^look_ahead\t(\S+)", info, re.M)[0])
    scenes = sorted((DEV / "scenes").iterdir())
    if cost:
        compare_cost(scenes, bench.scaled(PACED))
    if delay:
        compare_delay(scenes[: bench.scaled(len(scenes))], look_ahead)


if __name__ == "__main__":
    main()
