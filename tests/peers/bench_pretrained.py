"""Imported AudioSet networks against the runtimes that their files were made for.

The networks come from $SEDPIPE_SHARED/pretrained. Each peer gets its own best batch size.
"""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness
import numpy as np
import runtimes
from bench_forward import worth_a_line
from bench_pipeline import python_pipeline
from harness import Command
from runtimes import Array
from subjects import clips

PRETRAINED = Path(os.environ.get("SEDPIPE_SHARED", ""), "pretrained")
RUNTIMES = runtimes.RUNTIMES | {"LiteRT int8": runtimes.lite_rt}
PATCH, PATCH_STEP = 96, 48  # YAMNet's, in frames


@dataclass(frozen=True)
class Pretrained:
    name: str
    preset: str
    rate: int
    batch_sizes: Sequence[int] = (1,)  # that the peers try; they divide a clip's examples

    def model(self) -> Path:
        folder = PRETRAINED / self.name
        options = f"-p {self.preset} --class-file {folder}/classes.txt"
        source = f"{folder}/{self.name}.onnx"
        return harness.output_of(f"{self.name}.bin", f"crnn-model import {options} {source} -")

    def features(self, count: int, seconds: float = 10) -> Path:
        folder = harness.recordings(count, seconds, self.rate)
        return harness.output_of(
            f"{self.name}-{folder.name}.mel", f"wav2mel -m {self.model()} {folder}"
        )

    def examples(self, log_mel: Array) -> Array:
        """A clip's [frames, bands] as the network's inputs."""
        if self.name != "yamnet":
            return (log_mel.T if self.name == "mn04" else log_mel)[None, None]
        shortfall = -(len(log_mel) - PATCH) % PATCH_STEP  # the last patch is filled with silence
        if shortfall:
            log_mel = np.pad(log_mel, ((0, shortfall), (0, 0)), constant_values=np.log(0.001))
        starts = range(0, len(log_mel) - PATCH + 1, PATCH_STEP)
        return np.stack([log_mel[None, at : at + PATCH] for at in starts])

    def batches(self, features: Path, size: int) -> list[Array]:
        examples = np.concatenate([self.examples(clip) for clip in clips(features)])
        return in_batches(examples, size)

    def exported(self, size: int) -> Path:
        """The folder that the runtimes take: only the scores, at a fixed shape."""
        features = self.features(4)

        def make(folder: Path) -> None:
            import onnx

            runtimes.silence()
            folder.mkdir()
            examples = self.batches(features, size)
            network = onnx.load(PRETRAINED / self.name / f"{self.name}.onnx")
            dims = network.graph.input[0].type.tensor_type.shape.dim
            for dim, length in zip(dims, examples[0].shape, strict=True):
                dim.dim_value = length
            del network.graph.output[1:]
            del network.graph.value_info[:]
            onnx.save(network, folder / "fp32.onnx")
            if self.name == "yamnet":
                runtimes.quantise_for_openvino(folder, examples[:8], [])
                shutil.copy(PRETRAINED / "yamnet/yamnet.tflite", folder / "int8.tflite")

        return harness.generated(f"{self.name}-batch{size}", make)

    def best_batch(self, peer: str) -> int:
        """Found once, on one core. A file may not allow every size."""
        if len(self.batch_sizes) == 1:
            return self.batch_sizes[0]
        features = self.features(4)
        folders = {size: self.exported(size) for size in self.batch_sizes}

        def seconds(size: int) -> float:
            batches, best = self.batches(features, size), float("inf")
            network = RUNTIMES[peer](folders[size], 1, True)
            for _ in range(4):
                start = time.perf_counter()
                try:
                    scores = network(batches)
                except RuntimeError:
                    return float("inf")
                if len(scores[0]) == size:
                    best = min(best, time.perf_counter() - start)
            return best

        name = f"{self.name}-best-batch-{peer.replace(' ', '-')}"
        found = harness.generated(
            name, lambda path: path.write_text(str(min(folders, key=seconds)))
        )
        return int(found.read_text())


YAMNET = Pretrained("yamnet", "yamnet", 16000, (1, 2, 5, 20))
OTHERS = Pretrained("mn04", "efficientat", 32000), Pretrained("gpvad", "gpvad", 22050)


def in_batches(examples: Array, size: int) -> list[Array]:
    """What does not fill a batch is left out, to the peer's advantage."""
    starts = range(0, len(examples) - size + 1, size)
    return [np.ascontiguousarray(examples[at : at + size]) for at in starts]


def peer_setup(peer: str, subject: Pretrained, features: Path, cores: int) -> harness.Work:
    size = subject.best_batch(peer)
    batches = subject.batches(features, size)
    network = RUNTIMES[peer](subject.exported(size), cores, True)
    return lambda: network(batches)


def prepare(subject: Pretrained, peers: Sequence[str]) -> None:
    """Before the peers are forked, and pinned."""
    for peer in peers:
        subject.exported(subject.best_batch(peer))


def forward(
    bench: harness.Bench,
    name: str,
    subject: Pretrained,
    peers: Sequence[str],
    count: int,
    seconds: int = 10,
    core_counts: Sequence[int] = (),
) -> None:
    for cores in core_counts or bench.core_counts:
        if bench.wants(name, cores):
            features = subject.features(count, seconds)
            prepare(subject, peers)
            command = f"crnn-fwd -m {subject.model()} -j {cores} {features} --precision"
            ours = {each: Command(f"{command} {each}") for each in harness.PRECISIONS}
            setups = {peer: partial(peer_setup, peer, subject, features, cores) for peer in peers}
            bench.compare(name, cores, ours, setups, per=count, seconds=7, shown=worth_a_line)


def yamnet_detector(peer: str) -> Callable[[Path], str]:
    """From a 16 kHz file to its rows, by soundfile, PyTorch's transform and a runtime."""
    import detect
    import soundfile
    import torch

    torch.set_num_threads(1)
    size = YAMNET.best_batch(peer)
    network = RUNTIMES[peer](YAMNET.exported(size), 1, False)
    window = torch.hann_window(400)
    mels = (torch.arange(257) * (16000 / 512) / 700).log1p()[:, None]
    edges = torch.linspace(np.log1p(125 / 700), np.log1p(7500 / 700), 66)
    bank = (1 - (mels - edges[1:-1]).abs() / (edges[1] - edges[0])).clamp(min=0)

    def rows_of(path: Path) -> str:
        samples = torch.from_numpy(soundfile.read(path, dtype="float32")[0])
        shortfall = -(len(samples) - 240 - 160 * PATCH) % (160 * PATCH_STEP)
        frames = torch.nn.functional.pad(samples, (0, shortfall)).unfold(0, 400, 160)
        spectra = torch.view_as_real(torch.fft.rfft(frames * window, 512)).square_()
        log_mel = ((spectra[..., 0] + spectra[..., 1]).sqrt_() @ bank).add_(0.001).log_()
        scores = network(in_batches(YAMNET.examples(log_mel.numpy()), size))
        return detect.events(path.name, np.concatenate(scores), PATCH_STEP / 100)

    return rows_of


def files_to_events(bench: harness.Bench, peers: Sequence[str]) -> None:
    name, count = "YAMNet, files to events", bench.scaled(100)
    for cores in bench.core_counts:
        if bench.wants(name):
            folder, model = harness.recordings(count, 10), YAMNET.model()
            prepare(YAMNET, peers)
            start = f"wav2mel -m {model} {folder} | crnn-fwd -m {model} --precision"
            ours = {each: Command(f"{start} {each} | thresh-events") for each in harness.PRECISIONS}
            setups = {
                peer: partial(python_pipeline, partial(yamnet_detector, peer), folder, cores)
                for peer in peers
            }
            bench.compare(name, cores, ours, setups, per=count, seconds=7, shown=worth_a_line)


def main() -> None:
    bench = harness.Bench()
    if not (PRETRAINED / "yamnet").is_dir():
        if any(map(bench.wants, ("YAMNet, per", "mn04", "gpvad"))):
            print("YAMNet, mn04, gpvad: skipped, since SEDPIPE_SHARED does not name the networks")
        return
    strongest = ["OpenVINO fp32", "OpenVINO int8", "LiteRT int8"]
    every_peer = [*strongest, "ONNX Runtime fp32"] + ["OpenVINO bf16"] * harness.HAS_BF16
    forward(bench, "YAMNet, per 10 s", YAMNET, strongest, bench.scaled(100))
    forward(bench, "YAMNet, every peer", YAMNET, every_peer, bench.scaled(100), core_counts=[1])
    files_to_events(bench, strongest)
    for subject in OTHERS:
        forward(
            bench, f"{subject.name}, per 10 s", subject, ["ONNX Runtime fp32"], bench.scaled(100)
        )
    # For the memory that these take.
    for title, seconds in ("one minute", 60), ("one hour", bench.scaled(3600)):
        forward(bench, f"YAMNet, {title}", YAMNET, [], 1, seconds, bench.core_counts[-1:])


if __name__ == "__main__":
    main()
