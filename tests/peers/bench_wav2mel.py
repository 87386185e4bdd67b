"""wav2mel against soundfile, soxr and PyTorch's transform; and the speed of soundscape-mix."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import harness
from harness import Command
from mel_peer import DACRNN, DCASE, FrontEnd, tuned_extractor

# Name, clips, seconds each, rate, channels, extension, front end.
ROWS = [
    ("one clip", 1, 10, 16000, 1, "wav", DCASE),
    ("16 kHz WAV", 100, 10, 16000, 1, "wav", DCASE),
    ("one hour", 1, 3600, 16000, 1, "wav", DCASE),
    ("10,000 clips of 0.5 s", 10000, 0.5, 16000, 1, "wav", DCASE),
    ("44.1 kHz clips of 0.5 s", 1000, 0.5, 44100, 1, "wav", DCASE),
    ("48 kHz stereo FLAC", 30, 10, 48000, 2, "flac", DCASE),
    ("44.1 kHz stereo MP3", 30, 10, 44100, 2, "mp3", DCASE),
    ("-p dacrnn", 30, 10, 44100, 1, "wav", DACRNN),
    ("--fft 4099, a prime", 20, 10, 16000, 1, "wav", FrontEnd(fft=4099)),
]


def pytorch(front_end: FrontEnd, folder: Path, cores: int) -> harness.Work:
    """A file per thread, as the heavy calls release Python's lock; or all threads on one file."""
    import torch

    extract, paths = tuned_extractor(front_end), sorted(folder.iterdir())
    if len(paths) == 1 or cores == 1:
        torch.set_num_threads(cores)
        return lambda: [len(extract(path)) for path in paths]
    pool = ThreadPoolExecutor(cores)
    return lambda: list(pool.map(lambda path: len(extract(path)), paths))


def features(bench: harness.Bench) -> None:
    for row, count, seconds, rate, channels, extension, front_end in ROWS:
        name, count = f"wav2mel, {row}", bench.scaled(count)
        if not bench.wants(name):
            continue
        length = bench.scaled(int(seconds)) if seconds > 10 else seconds
        folder = harness.recordings(count, length, rate, channels, extension)
        ours = Command(f"wav2mel {' '.join(front_end.options())} {folder}")
        for cores in bench.core_counts:
            peers = {"PyTorch": partial(pytorch, front_end, folder, cores)}
            bench.compare(name, cores, ours, peers, per=count, seconds=2)


def make_bank(bank: Path) -> None:
    shelves = [
        ("foreground/short", 0.5),
        ("foreground/long", 5),
        ("background", 5),
        ("distractor", 3),
    ]
    for shelf, seconds in shelves:
        shutil.copytree(harness.recordings(20, seconds), bank / shelf)


def mixing(bench: harness.Bench) -> None:
    name, count = "soundscape-mix, 10 s scenes", bench.scaled(500)
    if bench.wants(name):
        for seconds in 0.5, 3, 5:
            harness.recordings(20, seconds)
        ours = Command(f"soundscape-mix -n {count} {harness.generated('bank', make_bank)}")
        for cores in bench.core_counts:
            bench.compare(name, cores, ours, {}, per=count, seconds=1)


if __name__ == "__main__":
    selection = harness.Bench()
    features(selection)
    mixing(selection)
