"""crnn-fwd against other runtimes, on features that they already hold in memory."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import harness
from runtimes import RUNTIMES
from subjects import Subject, without_clips

STRONGEST = ["ONNX Runtime fp32", "OpenVINO fp32", "OpenVINO int8"]  # for the lesser rows
# ONNX Runtime has no such switch.
AVX2 = {"SEDPIPE_KERNEL": "avx2", "OPENBLAS_CORETYPE": "Haswell", "ONEDNN_MAX_CPU_ISA": "AVX2"}


def worth_a_line(precision: str, peer: str) -> bool:
    """fp32 is compared with its like; our fastest precision with everything."""
    return precision.startswith(harness.PRECISIONS[-1]) or peer.endswith("fp32")


def peer_setup(
    peer: str, subject: Subject, features: Path, cores: int, environment: Mapping[str, str]
) -> harness.Work:
    os.environ.update(environment)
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
    environment: Mapping[str, str] = {},
) -> None:
    name = f"crnn-fwd, {title}"
    for cores in sorted(set(core_counts)):
        if not bench.wants(name, cores):
            continue
        features = subject.features(count, seconds)
        subject.exported()
        ours = {}
        for precision in harness.PRECISIONS:
            command = f"crnn-fwd {subject.options()} -j {cores} --precision {precision}"
            ours[precision] = harness.Command(f"{command} {features}", environment=environment)
            if count == 1 and not seconds:
                idle = f"{command} {without_clips(features)}"
                ours[f"{precision} less start-up"] = harness.Command(ours[precision].text, idle)
        setups = {p: partial(peer_setup, p, subject, features, cores, environment) for p in peers}
        bench.compare(name, cores, ours, setups, per=count, seconds=2, shown=worth_a_line)


def main() -> None:
    bench = harness.Bench()
    row = partial(compare, bench)
    baseline, few = Subject(), bench.scaled(60)
    every_peer = [peer for peer in RUNTIMES if harness.HAS_BF16 or "bf16" not in peer]
    row("one clip", baseline, 1, peers=every_peer)
    row("400 clips", baseline, bench.scaled(400), peers=every_peer)
    row("one hour", baseline, 1, bench.scaled(3600), peers=["ONNX Runtime fp32", "OpenVINO int8"])
    row("dacrnn", Subject("dacrnn"), few)

    untuned = partial(row, core_counts=bench.core_counts[:1])
    untuned("0.5 s clips", Subject(seconds=0.5, batch=20), bench.scaled(1000))
    untuned("100 classes", Subject(classes=100), few)
    untuned("ensemble of 3", Subject(members=3), few // 2)
    if "avx512f" in harness.CPU_FLAGS:
        held = ["OpenVINO fp32", "OpenVINO int8"]
        untuned("held to AVX2", baseline, few, peers=held, environment=AVX2)


if __name__ == "__main__":
    main()
