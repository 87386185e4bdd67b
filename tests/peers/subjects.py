"""The models and features that the inference benchmarks run on, made on first use."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import harness
import msgpack
import numpy as np
import runtimes


@dataclass(frozen=True)
class Subject:
    """The shipped model, or an architecture with seeded weights, which is not calibrated."""

    architecture: str = "crnn"
    classes: int = 10
    members: int = 1  # of an ensemble
    seconds: float = 10  # of the clips that it is given; short ones are not filled up
    batch: int = 1  # the peers' clips per call

    @property
    def preset(self) -> str:
        return "dacrnn" if self.architecture == "dacrnn" else "dcase"

    @property
    def rate(self) -> int:
        return 44100 if self.preset == "dacrnn" else 16000

    @property
    def name(self) -> str:
        if self.architecture == "shipped":
            return f"shipped-{zlib.crc32(self.model().read_bytes()):x}"
        return f"{self.architecture}-{self.classes}classes-{self.seconds:g}s"

    @property
    def window(self) -> int:
        return int(msgpack.unpackb(self.model().read_bytes())["window"])

    def model(self, seed: int = 0) -> Path:
        if self.architecture == "shipped":
            return harness.REPO / "models/mpr.bin"

        def make(path: Path) -> None:
            import twin

            names = ",".join(f"sound{i}" for i in range(self.classes))
            options = "-a", self.architecture, "-p", self.preset, "--classes", names
            description = twin.describe(*options) | {"fill_window": self.seconds >= 10}
            twin.save(twin.randomised(description, seed), path)

        return harness.generated(f"{self.name}-seed{seed}.bin", make)

    def options(self) -> str:
        return " ".join(f"-m {self.model(seed)}" for seed in range(self.members))

    def features(self, count: int, seconds: float | None = None) -> Path:
        folder = harness.recordings(count, seconds or self.seconds, self.rate)
        return harness.output_of(f"{folder.name}.mel", f"wav2mel -p {self.preset} {folder}")

    def batches(self, features: Path) -> list[runtimes.Array]:
        length = self.window
        windows = [window for clip in clips(features) for window in runtimes.windows(clip, length)]
        whole = range(0, len(windows) - self.batch + 1, self.batch)
        return [np.concatenate(windows[at : at + self.batch]) for at in whole]

    def exported(self) -> Path:
        """The folder that the runtimes take."""
        models = [self.model(seed) for seed in range(self.members)]
        examples = self.features(4 * self.batch)
        return harness.generated(
            f"{self.name}-{self.members}models-batch{self.batch}",
            lambda folder: runtimes.export(models, self.batches(examples), folder),
        )


SHIPPED = Subject("shipped")


def clips(stream: Path) -> list[runtimes.Array]:
    """Each clip's frames."""
    found, blocks = [], []
    with stream.open("rb") as file:
        records = msgpack.Unpacker(file)
        width = next(records)["width"]
        for record in records:
            if record["type"] == "frames":
                blocks.append(record["data"])
            elif "duration" in record:
                found.append(np.frombuffer(b"".join(blocks), "<f4").reshape(-1, width))
                blocks.clear()
    return found
