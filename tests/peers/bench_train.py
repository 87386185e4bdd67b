"""A step of crnn-train against PyTorch: both networks forward, backward, Adam and augmentation."""

import os
import sys
import time
from functools import partial
from pathlib import Path

import harness
from subjects import Subject, clips

CLASSES, CLIPS = 10, 48
STEPS = 5  # that ours takes in a turn, to outweigh the spread of its start-up
# PyTorch is much faster when freed memory stays with the process.
ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 40)}


def write_labels(path: Path) -> None:
    """A quarter of the clips are strong, and a quarter weak."""
    path.mkdir()
    strong, weak = ["filename\tonset\toffset\tevent_label"], ["filename\tevent_labels"]
    for clip in range(CLIPS // 4):
        strong += [
            f"{clip:05}\t{i * 3}\t{i * 3 + 4}\tsound{(clip + i) % CLASSES}" for i in range(3)
        ]
        weak.append(f"{CLIPS // 4 + clip:05}\tsound{clip % CLASSES}")
    (path / "strong.tsv").write_text("\n".join(strong))
    (path / "weak.tsv").write_text("\n".join(weak))


def peer(command: str, features: Path, batch: list[int], cores: int, bf16: bool) -> harness.Work:
    import numpy as np
    import torch
    import train_twin
    import twin

    torch.set_num_threads(cores)
    start = harness.FOLDER / "start.bin"
    harness.shell(f"{command} --steps 0 -o {start}")
    network = twin.load(start).to(memory_format=torch.channels_last)
    trainer = train_twin.Trainer(network, steps=1000, autocast=bf16)
    examples = train_twin.Batch(
        torch.from_numpy(np.stack(clips(features)[: sum(batch)])),
        (torch.rand(batch[0], 156, CLASSES) < 0.1).float(),
        (torch.rand(batch[1], CLASSES) < 0.1).float(),
        torch.ones(CLASSES),
    )

    def work() -> float:
        began = time.perf_counter()
        trainer.step(train_twin.mixed(examples))
        return STEPS * (time.perf_counter() - began)

    return work


def compare(bench: harness.Bench, recipe: str, batch: list[int], cores: int) -> None:
    counts = ",".join(map(str, batch))
    name = f"crnn-train, {recipe}, step of {counts}"
    if not bench.wants(name, cores):
        return
    features = Subject("dacrnn" if recipe == "dacrnn" else "crnn").features(CLIPS)
    labels = harness.generated("train-labels", write_labels)
    # Both sides mix every batch, and by groups, which needs no further pass of the teacher.
    command = (
        f"crnn-train -c {harness.REPO}/pipelines/recipes/{recipe}.recipe -j {cores} {features} "
        f"-s {labels}/strong.tsv -w {labels}/weak.tsv --batch {counts} --hold-out 0 --mixup 1 "
        "--mixup-over groups"
    )
    # The first step, which touches the memory, is left out on both sides.
    ours = {
        precision: harness.Command(
            f"{command} --precision {precision} --steps {1 + STEPS} -o /dev/null",
            less=f"{command} --precision {precision} --steps 1 -o /dev/null",
        )
        for precision in harness.PRECISIONS
        if harness.HAS_BF16 or precision == "fp32"
    }
    peers = {
        title: partial(peer, command, features, batch, cores, bf16)
        for title, bf16 in (("PyTorch bf16", True), ("PyTorch fp32", False))
        if harness.HAS_BF16 or not bf16
    }
    bench.compare(name, cores, ours, peers, per=STEPS)


def main() -> None:
    if not ALLOCATOR.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, {**os.environ, **ALLOCATOR})
    bench = harness.Bench()
    for cores in bench.core_counts:
        for recipe in ("bce-mpr", "dacrnn"):
            compare(bench, recipe, [2, 2, 4], cores)
            if not bench.quick:
                compare(bench, recipe, [12, 12, 24], cores)


if __name__ == "__main__":
    main()
