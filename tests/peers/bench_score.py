"""psds-score, as a whole process, beside the scoring calls of psds_eval and sed_scores_eval."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import harness

if TYPE_CHECKING:
    from scorers import Case

CLIPS, FRAMES, FRAMES_PER_HOUR = 1168, 156, 56250
DESED = Path(os.environ.get("SEDPIPE_SHARED", "")) / "reference/desed-validation"


def clips_case(count: int) -> "Case":
    """As many events per clip as DESED's validation set has."""
    import scorers

    return scorers.random_case(1, [FRAMES] * count, 10, 0.36 / FRAMES)


def saved_clips(count: int) -> Path:
    return harness.generated(f"scores-{count}", lambda folder: clips_case(count).save(folder))


def saved_recording(minutes: int) -> Path:
    """One recording with 1000 events per hour."""

    def make(folder: Path) -> None:
        import scorers

        frames = minutes * FRAMES_PER_HOUR // 60
        scorers.random_case(1, [frames], 10, 100 / FRAMES_PER_HOUR).save(folder)

    return harness.generated(f"scores-{minutes}min", make)


def sed_scores_eval(count: int, cores: int) -> harness.Work:
    import scorers

    inputs = scorers.sed_scores_eval_inputs(clips_case(count))
    settings = scorers.PRESETS.values()
    return lambda: [scorers.sed_scores_eval_psds(inputs, each, cores) for each in settings]


def psds_eval() -> harness.Work:
    import pandas as pd
    import scorers

    read = partial(pd.read_csv, sep="\t")
    labels = [read(DESED / name) for name in ("validation.tsv", "validation_durations.tsv")]
    points = [read(path) for path in sorted((DESED / "operating-points").iterdir())]
    settings = scorers.PRESETS.values()
    return lambda: [scorers.psds_eval_psds(labels[0], labels[1], points, s) for s in settings]


def scoring(folder: Path, scores: Path | None = None) -> harness.Command:
    return harness.Command(f"psds-score -r {folder}/strong.tsv {scores or folder / 'scores.post'}")


def against_peers(bench: harness.Bench, cores: int) -> None:
    name = "psds-score, DESED's 50 operating points"
    if DESED.is_dir():
        labels = f"-r {DESED}/validation.tsv -d {DESED}/validation_durations.tsv"
        ours = harness.Command(f"psds-score {labels} {DESED}/operating-points")
        bench.compare(name, cores, ours, {"psds_eval": psds_eval})
    elif bench.wants(name):
        print(f"{name}: skipped, since SEDPIPE_SHARED does not name the reference data")

    count = bench.scaled(CLIPS)
    name = f"psds-score, all {count} clips at once"
    if bench.wants(name):
        folder = saved_clips(count)
        files = harness.generated(
            f"score-files-{count}", lambda path: clips_case(count).save_score_files(path)
        )
        peers = {"sed_scores_eval": partial(sed_scores_eval, count, cores)}
        bench.compare(
            name, cores, {"stream": scoring(folder), "files": scoring(folder, files)}, peers
        )


def growth(bench: harness.Bench, cores: int) -> None:
    for count in (bench.scaled(CLIPS), bench.scaled(10 * CLIPS)):
        name = f"psds-score, growth, all {count} clips"
        if bench.wants(name):
            bench.compare(name, cores, scoring(saved_clips(count)), {}, seconds=1)
    for minutes in (bench.scaled(60), bench.scaled(600)):
        name = f"psds-score, growth, one clip of {minutes} min"
        if bench.wants(name):
            bench.compare(name, cores, scoring(saved_recording(minutes)), {}, seconds=1)


def tuning(bench: harness.Bench, cores: int) -> None:
    count = bench.scaled(CLIPS)
    for method in "median", "boxes":
        if bench.wants(name := f"posterior-tune, {count} clips, {method}"):
            folder = saved_clips(count)
            command = (
                f"posterior-tune --method {method} -r {folder}/strong.tsv {folder}/scores.post"
            )
            bench.compare(name, cores, harness.Command(command), {}, seconds=1)


def main() -> None:
    bench = harness.Bench()
    for cores in bench.core_counts:
        against_peers(bench, cores)
        tuning(bench, cores)
    growth(bench, bench.core_counts[0])


if __name__ == "__main__":
    main()
