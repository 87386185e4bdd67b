"""The whole pipeline against the same job in Python, and the stages after the network."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import harness
import runtimes
from bench_forward import worth_a_line
from harness import Command
from subjects import Subject, clips

BASELINE = Subject()
RUNTIMES = ["ONNX Runtime fp32", "OpenVINO int8"]


def pipeline(audio: Path, precision: str) -> Command:
    network = f"crnn-fwd {BASELINE.options()} --precision {precision}"
    return Command(f"wav2mel {audio} | {network} | posterior-smooth --median 0.448 | thresh-events")


def baseline_detector(runtime: str) -> Callable[[Path], str]:
    import detect

    return detect.detector(runtime, BASELINE.exported())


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


def python_on_one_file(runtime: str, file: Path, cores: int) -> harness.Work:
    import detect

    return partial(detect.detector(runtime, BASELINE.exported(), cores), file)


def files_to_events(bench: harness.Bench) -> None:
    name, count = "files to events", bench.scaled(200)
    for cores in bench.core_counts:
        if bench.wants(name):
            folder = harness.recordings(count, 10)
            BASELINE.exported()
            ours = {precision: pipeline(folder, precision) for precision in harness.PRECISIONS}
            peers = {
                runtime: partial(
                    python_pipeline, partial(baseline_detector, runtime), folder, cores
                )
                for runtime in RUNTIMES
            }
            bench.compare(name, cores, ours, peers, per=count, shown=worth_a_line)

    name, cores = "one 3-hour file to events", bench.core_counts[-1]
    if bench.wants(name):
        (file,) = harness.recordings(1, bench.scaled(3 * 3600)).iterdir()
        BASELINE.exported()
        ours = {precision: pipeline(file, precision) for precision in harness.PRECISIONS}
        peers = {runtime: partial(python_on_one_file, runtime, file, cores) for runtime in RUNTIMES}
        bench.compare(name, cores, ours, peers, shown=worth_a_line)

    name = "one file to events, from process start"
    if bench.wants(name):
        (file,) = harness.recordings(1, 10).iterdir()
        script = f"{sys.executable} {Path(__file__).with_name('detect.py')}"
        cold = {"ONNX Runtime fp32": Command(f"{script} {BASELINE.exported()} {file}")}
        bench.compare(name, cores, pipeline(file, "fp32"), cold, seconds=15)  # several turns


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
        features = BASELINE.features(1, bench.scaled(3600))
        command = f"crnn-fwd {BASELINE.options()} {features}"
        scores = harness.output_of(f"{features.stem}.post", command)
        compare(name, ours=Command(f"posterior-plot {features} {scores}"), peers={}, per=1)


if __name__ == "__main__":
    selection = harness.Bench()
    files_to_events(selection)
    after_the_network(selection)
