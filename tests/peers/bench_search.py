"""embed-search against a cosine search in NumPy, on 100 hours of embeddings.

Both start each query from a saved file that is in the system's cache. The peer has the lighter
task: it maps bare floats, and compares single steps without whitening or windows.
"""

from functools import partial
from pathlib import Path

import harness
from harness import Command

CLIP_SECONDS, RECORD_SECONDS, RATE, MATCHES = 600, 10, 16000, 20
# Name, width, hop, and the frames in a step of 0.25 s or more.
SHAPES = [("128 per 64 ms", 128, 1024, 4), ("1024 per 0.48 s", 1024, 7680, 1)]


def write_embeddings(hours: int, width: int, hop: int, folder: Path) -> None:
    """The same seeded frames as a stream and as bare floats."""
    import msgpack
    import numpy as np

    folder.mkdir()
    random = np.random.default_rng(width)
    frames, per_record = CLIP_SECONDS * RATE // hop, RECORD_SECONDS * RATE // hop
    header = {"type": "header", "magic": "sedpipe", "version": 1, "kind": "embedding"}
    with (folder / "all.emb").open("wb") as stream, (folder / "all.f32").open("wb") as bare:
        stream.write(msgpack.packb({**header, "width": width, "hop": hop, "rate": RATE}))
        for clip in range(hours * 3600 // CLIP_SECONDS):
            values = random.random((frames, width), dtype=np.float32) - np.float32(0.5)
            bare.write(values.tobytes())
            stream.write(msgpack.packb({"type": "clip", "name": f"{clip}.wav"}))
            for first in range(0, frames, per_record):
                data = values[first : first + per_record].tobytes()
                stream.write(msgpack.packb({"type": "frames", "data": data}))
            stream.write(msgpack.packb({"type": "clip_end"}))
        stream.write(msgpack.packb({"type": "end"}))


def numpy_search(path: Path, width: int, step: int) -> harness.Work:
    import numpy as np

    def search() -> object:
        values: np.ndarray = np.asarray(np.memmap(path, np.float32, "r"))
        steps = values[: len(values) // (step * width) * step * width].reshape(-1, step, width)
        query, block, scores = steps[100].sum(0), (1 << 16) // width, []
        for first in range(0, len(steps), block):
            part = steps[first : first + block]
            rows = part[:, 0] if step == 1 else np.einsum("ijk->ik", part)
            scores.append(rows @ query / np.sqrt(np.einsum("ij,ij->i", rows, rows)))
        return np.argpartition(np.concatenate(scores), -MATCHES)[-MATCHES:]

    return search


if __name__ == "__main__":
    bench = harness.Bench()
    hours = bench.scaled(100)
    for shape, width, hop, step in SHAPES:
        name = f"embed-search, {hours} h, {shape}"
        if not bench.wants(name):
            continue
        make = partial(write_embeddings, hours, width, hop)
        folder = harness.generated(f"embeddings-{hours}h-{width}", make)
        ours = Command(f"embed-search -q 0.wav@10-12 -n {MATCHES} {folder}/all.emb")
        peer = partial(numpy_search, folder / "all.f32", width, step)
        for cores in bench.core_counts:
            bench.compare(name, cores, ours, {"NumPy, plain cosine": peer})
