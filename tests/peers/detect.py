"""Files to events as a Python user would do it well: soundfile, torchaudio, a runtime, scipy.

usage: detect.py EXPORTED_FOLDER WINDOW FILE    (for timing from the start of the process)
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import runtimes
import torch
from mel_peer import DCASE, tuned_extractor
from scipy import ndimage

FRAME_SECONDS = 0.064


def events(name: str, posteriors: runtimes.Array, period: float = FRAME_SECONDS) -> str:
    """DCASE's rows for [frames, classes] at threshold 0.5."""
    edges = np.diff(posteriors.T > 0.5, prepend=False, append=False)
    classes, frames = np.nonzero(edges)
    spans = (frames * period).reshape(-1, 2).tolist()
    return "".join(
        f"{name}\t{onset:.3f}\t{offset:.3f}\tsound{label}\n"
        for (onset, offset), label in zip(spans, classes[::2].tolist(), strict=True)
    )


def detector(runtime: str, exported: Path, window: int, cores: int = 1) -> Callable[[Path], str]:
    """From a file of a window or more to its rows. Windows are joined without blending."""
    extract = tuned_extractor(DCASE)
    torch.set_num_threads(cores)
    network = runtimes.RUNTIMES[runtime](exported, cores, cores > 1)
    step = runtimes.window_hop(window) // 4

    def detect(path: Path) -> str:
        *early, last = network(runtimes.windows(extract(path), window))
        posteriors = np.concatenate([*(scores[0, :step] for scores in early), last[0]])
        return events(path.name, ndimage.median_filter(posteriors, (7, 1)))

    return detect


if __name__ == "__main__":
    rows_of = detector("ONNX Runtime fp32", Path(sys.argv[1]), int(sys.argv[2]))
    print(rows_of(Path(sys.argv[3])), end="")
