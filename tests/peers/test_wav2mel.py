"""wav2mel against torchaudio."""

import subprocess

import numpy as np
import pytest
import soundfile
from harness import BIN
from mel_peer import DACRNN, DCASE, FrontEnd, extractor
from subjects import clips


def check(folder, options, front_end, rate, channels=1):
    """A loud sweep over noise 40 dB below it, which starts after digital silence."""
    time = np.arange(3 * rate + 17) / rate
    noise = np.random.default_rng(rate).uniform(-0.005, 0.005, (len(time), channels))
    samples = (0.5 * np.sin(4000 * time**2)[:, None] + noise) * (time > 0.5)[:, None]
    soundfile.write(folder / "a.wav", samples, rate)
    with (folder / "a.mel").open("wb") as out:
        subprocess.run([BIN / "wav2mel", *options, folder / "a.wav"], stdout=out, check=True)
    (ours,) = clips(folder / "a.mel")
    theirs = extractor(front_end)(folder / "a.wav")
    assert ours.shape == theirs.shape
    assert ours.min() == -50 and np.abs(ours - theirs).max() < 0.01


@pytest.mark.parametrize("preset, front_end", [("dcase", DCASE), ("dacrnn", DACRNN)])
def test_presets(tmp_path, preset, front_end):
    check(tmp_path, ["-p", preset], front_end, front_end.resample)


@pytest.mark.parametrize("rate, channels", [(22050, 1), (44100, 2), (192000, 3)])
def test_other_rates(tmp_path, rate, channels):
    check(tmp_path, [], DCASE, rate, channels)


@pytest.mark.parametrize("fft", [400, 1102, 1323, 1882, 2053, 4094, 8191])
def test_other_sizes(tmp_path, fft):
    front_end = FrontEnd(22050, fft, 441, "hann", "periodic", 40, 50, power=1 + fft % 2)
    check(tmp_path, front_end.options(), front_end, 22050)
