"""crnn-fwd against other runtimes, on features that they already hold in memory."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import harness
from runtimes import RUNTIMES
from subjects import SHIPPED, Subject

# PyTorch and OpenVINO's bf16 are slower than these; the row "every peer" shows that.
STRONGEST = ["ONNX Runtime fp32", "OpenVINO fp32", "ONNX Runtime int8", "OpenVINO int8"]
HOLDABLE = ["OpenVINO fp32", "OpenVINO int8"]


def worth_a_line(precision: str, peer: str) -> bool:
    """fp32 is compared with its like; reduced precision with everything."""
    return precision != "fp32" or peer.endswith("fp32")


def peer_setup(peer: str, subject: Subject, features: Path, cores: int) -> harness.Work:
    batches = subject.batches(features)
    network = RUNTIMES[peer](subject.exported(), cores, len(batches) > 1)
    return lambda: network(batches)


def compare(
    bench: harness.Bench,
    title: str,
    subject: Subject,
    count: int,
    seconds: int | None = None,
    peers: Sequence[str] = STRONGEST,
    core_counts: Sequence[int] = (1, len(harness.CORES)),
    kernel: str = "",
) -> None:
    name = f"crnn-fwd, {title}" + (f", {kernel}" if kernel else "")
    for cores in sorted(set(core_counts)):
        if not bench.wants(name, cores):
            continue
        features = subject.features(count, seconds)
        subject.exported()
        command = f"crnn-fwd {subject.options()} {features}"
        ours = {"fp32": harness.Command(f"{command} --precision fp32")}
        if subject == SHIPPED:
            ours["default"] = harness.Command(command)
        else:
            ours["fast"] = harness.Command(f"{command} --precision fast")
        setups = {peer: partial(peer_setup, peer, subject, features, cores) for peer in peers}
        turns = 3 if count == 1 else 8
        bench.compare(name, cores, ours, setups, count, turns, worth_a_line, kernel)


def main() -> None:
    bench = harness.Bench()
    row, few = partial(compare, bench), bench.scaled(50)
    on_one_core = partial(row, core_counts=bench.core_counts[:1])
    row("one clip", SHIPPED, 1)
    row("50 clips", SHIPPED, few)
    for kernel in filter(harness.can_hold, harness.HOLDS):
        on_one_core("50 clips", SHIPPED, few, peers=HOLDABLE, kernel=kernel)
    if harness.can_hold("avx2"):
        row("one clip", SHIPPED, 1, peers=HOLDABLE, kernel="avx2")

    every_peer = [peer for peer in RUNTIMES if harness.HAS_BF16 or "bf16" not in peer]
    on_one_core("every peer", SHIPPED, few, peers=every_peer)
    row("one hour", SHIPPED, 1, bench.scaled(3600), peers=["ONNX Runtime fp32", "OpenVINO int8"])
    row("dacrnn", Subject("dacrnn"), few)
    on_one_core("0.5 s clips", Subject(seconds=0.5, batch=20), bench.scaled(1000))
    on_one_core("100 classes", Subject(classes=100), few)
    on_one_core("ensemble of 3", Subject(members=3), bench.scaled(30))


if __name__ == "__main__":
    main()
