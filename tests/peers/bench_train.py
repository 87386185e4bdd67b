"""A step of crnn-train against PyTorch: both networks forward, backward, Adam and augmentation."""

import subprocess
from functools import partial
from pathlib import Path

import harness
from subjects import Subject, clips

CLASSES, CLIPS = 10, 48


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

    return lambda: trainer.step(train_twin.mixed(examples))


def arguments(recipe: str, batch: list[int]) -> tuple[str, Path]:
    """Both sides mix every batch, and by groups, which needs no further pass of the teacher."""
    features = Subject("dacrnn" if recipe == "dacrnn" else "crnn").features(CLIPS)
    labels = harness.generated("train-labels", write_labels)
    return (
        f"-c {harness.REPO}/pipelines/recipes/{recipe}.recipe {features} "
        f"-s {labels}/strong.tsv -w {labels}/weak.tsv --batch {','.join(map(str, batch))} "
        "--hold-out 0 --mixup 1 --mixup-over groups"
    ), features


def compare(
    bench: harness.Bench, recipe: str, batch: list[int], cores: int, kernel: str = ""
) -> None:
    name = f"crnn-train, {recipe}, {sum(batch)} clips" + (f", {kernel}" if kernel else "")
    if not bench.wants(name, cores):
        return
    options, features = arguments(recipe, batch)
    command = f"crnn-train {options}"
    has_bf16 = harness.HAS_BF16 and not kernel
    steps = f"{command} --steps 1000 --log /dev/stdout -o /dev/null --precision"
    ours = {each: harness.Stepper(f"{steps} {each}") for each in ["fp32"] + ["fast"] * has_bf16}
    # The small batch shows that bf16 is PyTorch's best, so the large one spares fp32 its minutes.
    types = ["fp32"] if not has_bf16 else ["bf16"] if sum(batch) == CLIPS else ["fp32", "bf16"]
    peers = {
        f"PyTorch {each}": partial(peer, command, features, batch, cores, each == "bf16")
        for each in types
    }
    bench.compare(name, cores, ours, peers, seconds=max(10, sum(batch) / 2), kernel=kernel)


def predict_scaling(batch: list[int]) -> None:
    """See scaling.c."""
    options = f"{arguments('bce-mpr', batch)[0]} --precision fast --steps 4 -j 1 -o /dev/null"
    command = [str(harness.BIN.parent / "tests/crnn-train-scaling"), *options.split()]
    prediction = subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True)
    print(f"crnn-train, bce-mpr, {sum(batch)} clips:", prediction, end="", flush=True)


def main() -> None:
    bench = harness.Bench()
    small, large, most = [2, 2, 4], [12, 12, 24], bench.core_counts[-1]
    for recipe in ("bce-mpr", "dacrnn"):
        for cores in bench.core_counts:
            compare(bench, recipe, small, cores)
        if not bench.quick:
            compare(bench, recipe, large, most)
    if harness.can_hold("avx2"):
        compare(bench, "bce-mpr", small, most, "avx2")
    if bench.wants("crnn-train, bce-mpr, scaling"):
        predict_scaling(small if bench.quick else large)


if __name__ == "__main__":
    main()
