"""The whole pipeline against the same job in Python, and the stages after the network."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import harness
import runtimes
from harness import Command
from subjects import SHIPPED, Subject, clips

QUANTISED = ["ONNX Runtime int8", "OpenVINO int8"]
# Name, clips, seconds each, rate, channels, extension.
FILES = [
    ("16 kHz WAV", 100, 10, 16000, 1, "wav"),
    ("48 kHz stereo WAV", 50, 10, 48000, 2, "wav"),
    ("48 kHz stereo FLAC", 50, 10, 48000, 2, "flac"),
    ("44.1 kHz stereo MP3", 30, 10, 44100, 2, "mp3"),
    ("44.1 kHz stereo M4A", 10, 10, 44100, 2, "m4a"),
    ("one FLAC of 10 minutes", 1, 600, 48000, 2, "flac"),
    ("one MP3 of 10 minutes", 1, 600, 44100, 2, "mp3"),
]


def pipeline(audio: Path) -> Command:
    network = f"crnn-fwd {SHIPPED.options()}"
    return Command(f"wav2mel {audio} | {network} | posterior-smooth --median 0.448 | thresh-events")


def shipped_detector(runtime: str, cores: int = 1) -> Callable[[Path], str]:
    import detect

    return detect.detector(runtime, SHIPPED.exported(), SHIPPED.window, cores)


def python_pipeline(
    detector: Callable[[], Callable[[Path], str]], folder: Path, cores: int
) -> harness.Work:
    """A warm process per core, which spares the script Python's global lock."""
    import os
    import signal
    from multiprocessing import Pipe

    paths, workers = sorted(folder.iterdir()), []
    for core in range(cores - 1, -1, -1):
        ours, theirs = Pipe()
        if core and os.fork():
            workers.append(ours)
            continue
        ours.close()
        harness.end_with_parent()
        os.sched_setaffinity(0, [harness.CORES[core]])
        rows_of = detector()
        try:
            while core:
                theirs.send("".join(map(rows_of, theirs.recv())))
        except EOFError:  # the row is done
            signal.raise_signal(signal.SIGKILL)

    def work() -> str:
        for core, worker in enumerate(workers, 1):
            worker.send(paths[core::cores])
        return "".join([*map(rows_of, paths[::cores]), *(worker.recv() for worker in workers)])

    return work


def python_on_files(runtime: str, folder: Path, cores: int) -> harness.Work:
    first, *others = folder.iterdir()
    if others:
        return python_pipeline(partial(shipped_detector, runtime), folder, cores)
    return partial(shipped_detector(runtime, cores), first)


def compare_files(
    bench: harness.Bench, row: tuple[str, int, int, int, int, str], cores: int, kernel: str = ""
) -> None:
    title, count, seconds, rate, channels, extension = row
    name, count = f"to events, {title}" + (f", {kernel}" if kernel else ""), bench.scaled(count)
    if not bench.wants(name, cores):
        return
    seconds = max(10, bench.scaled(seconds))
    folder = harness.recordings(count, seconds, rate, channels, extension)
    SHIPPED.exported()
    names = ["OpenVINO int8"] if kernel else QUANTISED
    peers = {runtime: partial(python_on_files, runtime, folder, cores) for runtime in names}
    bench.compare(name, cores, pipeline(folder), peers, per=count, seconds=6, kernel=kernel)


def files_to_events(bench: harness.Bench) -> None:
    cores = bench.core_counts[-1]
    for index, row in enumerate(FILES):
        for count in bench.core_counts if index < 3 else [cores]:
            compare_files(bench, row, count)
    for row in FILES[:3] if harness.can_hold("avx2") else []:
        compare_files(bench, row, cores, "avx2")

    name = "one file to events, with Python's start-up"
    if bench.wants(name):
        (file,) = harness.recordings(1, 10).iterdir()
        script = f"{sys.executable} {Path(__file__).with_name('detect.py')}"
        cold = Command(f"{script} {SHIPPED.exported()} {SHIPPED.window} {file}")
        bench.compare(name, cores, pipeline(file), {"ONNX Runtime fp32": cold}, seconds=15)


def scipy_median(stream: Path, frames: int) -> harness.Work:
    """scipy's filter is much faster on one axis than on two, once it is long."""
    from scipy.ndimage import median_filter

    scores = clips(stream)
    if frames < 10:
        return lambda: [median_filter(clip, (frames, 1)) for clip in scores]
    return lambda: [median_filter(column, frames) for clip in scores for column in clip.T]


def numpy_events(stream: Path) -> harness.Work:
    import detect

    scores: list[runtimes.Array] = clips(stream)
    return lambda: [detect.events("clip.wav", clip) for clip in scores]


def posteriors(count: int) -> Path:
    subject = Subject(classes=100)
    network = f"crnn-fwd {subject.options()}"
    return harness.output_of(f"{count}.post", f"{network} {subject.features(count)}")


def after_the_network(bench: harness.Bench) -> None:
    count = bench.scaled(400)
    compare = partial(bench.compare, cores=1, per=count, seconds=0.5)
    for frames in 7, 63:
        name = f"posterior-smooth, 100 classes, {frames * 0.064:.2g} s median"
        if bench.wants(name, 1):
            ours = Command(f"posterior-smooth --median {frames * 0.064} {posteriors(count)}")
            peers = {"scipy": partial(scipy_median, posteriors(count), frames)}
            compare(name, ours=ours, peers=peers)

    name = "thresh-events, 100 classes"
    if bench.wants(name, 1):
        formats = {
            kind: Command(f"thresh-events -f {kind} {posteriors(count)}")
            for kind in ("tsv", "audacity", "raven", "jsonl")
        }
        compare(
            name, ours=formats, peers={"NumPy, to TSV": partial(numpy_events, posteriors(count))}
        )

    for command in "posterior-smooth --boxes 0.48", "frames2txt":
        if bench.wants(name := f"{command}, 100 classes", 1):
            compare(name, ours=Command(f"{command} {posteriors(count)}"), peers={})

    if bench.wants(name := "txt2frames, 100 classes", 1):
        text = harness.output_of(f"{count}.txt", f"frames2txt {posteriors(count)}")
        compare(name, ours=Command(f"txt2frames {text}"), peers={})

    if bench.wants(name := "posterior-plot, one hour", 1):
        features = Subject().features(1, bench.scaled(3600))
        command = f"crnn-fwd {Subject().options()} {features}"
        scores = harness.output_of(f"{features.stem}.post", command)
        compare(name, ours=Command(f"posterior-plot {features} {scores}"), peers={}, per=1)


if __name__ == "__main__":
    selection = harness.Bench()
    files_to_events(selection)
    after_the_network(selection)
