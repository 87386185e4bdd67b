"""Log-mel frames by soundfile, soxr and torchaudio, with wav2mel's settings."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from runtimes import Array

BLOCK_FRAMES = 128  # at a time, so that their spectra stay in the cache


@dataclass(frozen=True)
class FrontEnd:
    """The fields are wav2mel's options, and the defaults are its dcase preset."""

    resample: int = 16000
    fft: int = 2048
    hop: int = 256
    window: str = "hamming"
    symmetry: str = "symmetric"
    bands: int = 128
    low_hz: float = 0
    power: int = 1

    def options(self) -> list[str]:
        return [f"--{name.replace('_', '-')}={value}" for name, value in vars(self).items()]


DCASE = FrontEnd()
DACRNN = FrontEnd(44100, 5646, 707, "hann", "periodic")


def read_mono(path: Path, wanted_rate: int, dtype: str = "float32") -> Array:
    import numpy as np
    import soundfile
    import soxr

    if path.suffix == ".m4a":  # ffmpeg mixes down and resamples too
        command = f"-v error -ac 1 -ar {wanted_rate} -f f32le -".split()
        pcm = subprocess.check_output(["ffmpeg", "-nostdin", "-i", str(path), *command])
        return np.frombuffer(bytearray(pcm), "<f4").astype(dtype, copy=False)
    with soundfile.SoundFile(path) as file:
        is_short = file.subtype == "PCM_16"  # NumPy converts faster than libsndfile
        first, *others = file.read(dtype="int16" if is_short else dtype, always_2d=True).T
        rate = file.samplerate
    samples = first.astype(dtype)
    for channel in others:  # several times faster than mean(axis=1)
        samples += channel
    samples *= (2**-15 if is_short else 1) / (1 + len(others))
    return samples if rate == wanted_rate else soxr.resample(samples, rate, wanted_rate)


def mel_spectrogram(front_end: FrontEnd) -> Array:
    import torch
    import torchaudio

    torch.set_num_threads(1)
    return torchaudio.transforms.MelSpectrogram(
        front_end.resample,
        n_fft=front_end.fft,
        hop_length=front_end.hop,
        f_min=front_end.low_hz,
        n_mels=front_end.bands,
        window_fn=getattr(torch, f"{front_end.window}_window"),
        wkwargs={"periodic": front_end.symmetry == "periodic"},
        power=front_end.power,
    )


def decibels(bands: Array, front_end: FrontEnd) -> Array:
    return bands.log10_().mul_(20 / front_end.power).clamp_(-50, 80).numpy()


def extractor(front_end: FrontEnd, dtype: str = "float32") -> Callable[[Path], Array]:
    """From a file to [frames, bands], by torchaudio as it comes."""
    import torch

    transform = mel_spectrogram(front_end).to(getattr(torch, dtype))

    def extract(path: Path) -> Array:
        samples = torch.from_numpy(read_mono(path, front_end.resample, dtype))
        return decibels(transform(samples).T, front_end)

    return extract


def tuned_extractor(front_end: FrontEnd) -> Callable[[Path], Array]:
    """The same, faster: in blocks, without complex abs(), and past the filter bank's zeros."""
    import torch

    transform = mel_spectrogram(front_end)
    window, parts = transform.spectrogram.window, []
    for part in transform.mel_scale.fb.tensor_split(4, dim=1):
        used = part.any(1).nonzero()
        bins = slice(int(used.min()), int(used.max()) + 1)
        parts.append((bins, part[bins].contiguous()))

    def mel(frames: Array) -> Array:
        squares = torch.view_as_real(torch.fft.rfft(frames * window)).square_()
        spectra = squares[..., 0] + squares[..., 1]
        if front_end.power == 1:
            spectra.sqrt_()
        return torch.cat([spectra[:, bins] @ weights for bins, weights in parts], 1)

    def extract(path: Path) -> Array:
        samples = torch.from_numpy(read_mono(path, front_end.resample))
        with torch.inference_mode():
            padded = torch.nn.functional.pad(samples[None], [front_end.fft // 2] * 2, "reflect")
            frames = padded[0].unfold(0, front_end.fft, front_end.hop)
            blocks = frames.split(BLOCK_FRAMES * torch.get_num_threads())
            return decibels(torch.cat(list(map(mel, blocks))), front_end)

    return extract
