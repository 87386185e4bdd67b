"""Log-mel frames by soundfile, soxr and torchaudio, with wav2mel's settings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from runtimes import Array

BLOCK_FRAMES = 640  # a long recording goes faster in blocks that stay in the cache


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


def extractor(front_end: FrontEnd, dtype: str = "float32") -> Callable[[Path], Array]:
    """From a file to [frames, bands], on one thread."""
    import soundfile
    import soxr
    import torch
    import torchaudio

    torch.set_num_threads(1)
    transform = partial(
        torchaudio.transforms.MelSpectrogram,
        front_end.resample,
        n_fft=front_end.fft,
        hop_length=front_end.hop,
        f_min=front_end.low_hz,
        n_mels=front_end.bands,
        window_fn=getattr(torch, f"{front_end.window}_window"),
        wkwargs={"periodic": front_end.symmetry == "periodic"},
        power=front_end.power,
    )
    whole, unpadded = (transform(center=each).to(getattr(torch, dtype)) for each in (True, False))
    step = BLOCK_FRAMES * front_end.hop

    def mel(samples: Array) -> Array:
        if len(samples) <= step:
            return whole(samples)
        padded = torch.nn.functional.pad(samples[None], [front_end.fft // 2] * 2, "reflect")[0]
        starts = range(0, len(padded) - front_end.fft + 1, step)
        span = step - front_end.hop + front_end.fft
        return torch.cat([unpadded(padded[at : at + span]).T for at in starts]).T

    def extract(path: Path) -> Array:
        samples, rate = soundfile.read(path, dtype=dtype)
        if samples.ndim > 1:  # several times faster than mean(axis=1)
            samples = sum(samples.T) / samples.shape[1]
        if rate != front_end.resample:
            samples = soxr.resample(samples, rate, front_end.resample)
        with torch.inference_mode():
            bands = mel(torch.from_numpy(samples))
            decibels = bands.log10_().mul_(20 / front_end.power).clamp_(-50, 80)
        frames: Array = decibels.T.numpy()
        return frames

    return extract
