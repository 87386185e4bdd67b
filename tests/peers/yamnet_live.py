"""YAMNet in LiteRT on live audio, as a Python user would do it well: each frame is computed once.

usage: yamnet_live.py YAMNET.tflite < RAW_S16_AT_16_KHZ
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

RATE, WINDOW, HOP = 16000, 400, 160  # in samples
PATCH, PATCH_STEP = 96, 48  # in frames
FIRST_READ, READ = WINDOW + (PATCH - 1) * HOP, PATCH_STEP * HOP  # in samples
THRESHOLD = 0.5


def scorer(path: str) -> Callable[[Any], Any]:
    """From FIRST_READ samples, and then READ more at a time, to the newest patch's 521 scores."""
    interpreter = Interpreter(path, num_threads=1)
    interpreter.allocate_tensors()
    source, result = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    window: Any = np.hanning(WINDOW + 1)[:-1].astype("f")
    mels = np.log1p(np.arange(257) * (RATE / 512) / 700)[:, None]
    edges = np.linspace(np.log1p(125 / 700), np.log1p(7500 / 700), 66)
    bank = np.maximum(1 - abs(mels - edges[1:-1]) / (edges[1] - edges[0]), 0).astype("f")
    patch: Any = np.zeros((PATCH, 64), "f")
    tail: Any = np.zeros(WINDOW - HOP, "f")

    def score(samples: Any) -> Any:
        if len(samples) == READ:
            samples = np.concatenate([tail, samples])
        tail[:] = samples[-len(tail) :]
        frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[::HOP]
        patch[:PATCH_STEP] = patch[PATCH_STEP:]
        patch[-len(frames) :] = np.log(abs(np.fft.rfft(frames * window, 512)) @ bank + 0.001)
        interpreter.set_tensor(source["index"], patch.reshape(source["shape"]))
        interpreter.invoke()
        return interpreter.get_tensor(result["index"]).ravel()

    return score


def main() -> None:
    score, wanted, before = scorer(sys.argv[1]), FIRST_READ, False
    while len(block := sys.stdin.buffer.read(2 * wanted)) == 2 * wanted:
        active = score(np.frombuffer(block, "<i2") * np.float32(2**-15)) > THRESHOLD
        for label in np.flatnonzero(active != before):
            print("onset" if active[label] else "offset", label, flush=True)
        wanted, before = READ, active


if __name__ == "__main__":
    main()
