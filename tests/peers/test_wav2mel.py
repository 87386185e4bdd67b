"""wav2mel against torchaudio and librosa."""

import subprocess

import numpy as np
import pytest
import soundfile
from harness import BIN
from mel_peer import DACRNN, DCASE, FrontEnd, extractor, tuned_extractor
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
    assert np.abs(tuned_extractor(front_end)(folder / "a.wav") - theirs).max() < 0.01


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


@pytest.mark.parametrize("window", [1024, 801])
def test_panns_against_librosa(tmp_path, window):
    librosa = pytest.importorskip("librosa")
    samples = np.random.default_rng(1).uniform(-0.5, 0.5, 40001).astype(np.float32)
    soundfile.write(tmp_path / "a.wav", samples, 32000, "FLOAT")
    options = (
        f"--resample 32000 --fft 1024 --window-length {window} --hop 320 --window hann"
        " --symmetry periodic --bands 64 --mel-bank slaney --power 2 --low-hz 50"
        " --high-hz 14000 --floor-db -100"
    ).split()
    with (tmp_path / "a.mel").open("wb") as out:
        subprocess.run([BIN / "wav2mel", *options, tmp_path / "a.wav"], stdout=out, check=True)
    (ours,) = clips(tmp_path / "a.mel")
    spectrum = librosa.stft(
        samples, n_fft=1024, hop_length=320, win_length=window, pad_mode="reflect"
    )
    bank = librosa.filters.mel(sr=32000, n_fft=1024, n_mels=64, fmin=50, fmax=14000)
    theirs = 10 * np.log10(bank @ np.abs(spectrum) ** 2).T
    assert ours.shape == theirs.shape
    assert np.abs(ours - theirs).max() < 0.001
