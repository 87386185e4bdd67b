"""Files to events as a Python user would do it well: soundfile, torchaudio, a runtime, scipy.

usage: detect.py EXPORTED_FOLDER FILE    (for timing from the start of the process)
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import runtimes
import soundfile
import torch
import torchaudio
from scipy import ndimage

FRAME_SECONDS = 0.064


def events(name: str, posteriors: runtimes.Array) -> str:
    """DCASE's rows for [frames, classes] at threshold 0.5."""
    edges = np.diff(posteriors.T > 0.5, prepend=False, append=False)
    classes, frames = np.nonzero(edges)
    spans = (frames * FRAME_SECONDS).reshape(-1, 2).tolist()
    return "".join(
        f"{name}\t{onset:.3f}\t{offset:.3f}\tsound{label}\n"
        for (onset, offset), label in zip(spans, classes[::2].tolist(), strict=True)
    )


def detector(runtime: str, exported: Path) -> Callable[[Path], str]:
    """From a 10 s file to its rows, on one thread."""
    torch.set_num_threads(1)
    network = runtimes.RUNTIMES[runtime](exported, 1, False)
    mel = torchaudio.transforms.MelSpectrogram(
        16000,
        n_fft=2048,
        hop_length=256,
        f_max=8000,
        n_mels=128,
        window_fn=torch.hamming_window,
        wkwargs={"periodic": False},
        power=1,
    )

    def detect(path: Path) -> str:
        with torch.inference_mode():
            magnitudes = mel(torch.from_numpy(soundfile.read(path, dtype="float32")[0]))
            log_mel = (20 * magnitudes.clamp(min=1e-5).log10()).clamp(-50, 80)
        posteriors = network([log_mel.T[None].contiguous().numpy()])[0][0]
        return events(path.name, ndimage.median_filter(posteriors, (7, 1)))

    return detect


if __name__ == "__main__":
    print(detector("ONNX Runtime fp32", Path(sys.argv[1]))(Path(sys.argv[2])), end="")
