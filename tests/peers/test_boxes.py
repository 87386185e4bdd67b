"""posterior-smooth --boxes against its authors' package: pip install --no-deps sebbs==1.0.2."""

import subprocess

import numpy as np
import pandas as pd
import pytest
import scorers
from harness import BIN

csebbs = pytest.importorskip("sebbs.csebbs")


@pytest.mark.parametrize("length", [0.05, 0.32, 0.48, 0.5, 0.64])
@pytest.mark.parametrize(("difference", "ratio"), [(0.15, 0), (0, 3), (0.3, 1.5)])
def test_boxes_equal_the_authors(length, difference, ratio, tmp_path):
    case = scorers.random_case(7, [156, 1, 2, 9, 100, 157], 3, 0.02)
    tables = {clip: case.score_table(clip) for clip in case.scores}
    tables["clip5.wav"].loc[156, "offset"] = 10.0  # a last frame that is cut short
    rows = pd.concat(tables, names=["filename", None]).reset_index(level=0)
    scorers.save_table(rows, tmp_path / "scores.tsv")
    options = f"--boxes {length} --box-difference {difference} --box-ratio {ratio}"
    pipeline = f"txt2frames scores.tsv | posterior-smooth {options} | frames2txt -o smooth"
    subprocess.run(pipeline, shell=True, check=True, cwd=tmp_path, env={"PATH": str(BIN)})

    predictor = csebbs.CSEBBsPredictor(length, difference or np.inf, ratio or np.inf)
    for clip, boxes in predictor.predict(tables).items():
        ours = pd.read_csv(tmp_path / "smooth" / clip.replace(".wav", ".tsv"), sep="\t")
        assert ours.offset.iloc[-1] == pytest.approx(tables[clip].offset.iloc[-1])
        middles = (ours.onset + ours.offset) / 2
        theirs = pd.DataFrame(0.0, ours.index, case.classes)
        for onset, offset, label, confidence in boxes:
            theirs.loc[middles.between(onset, offset), label] = confidence
        # An edge that the short frame causes goes to the nearest of the finer frames.
        wrong = (abs(ours[case.classes] - theirs) > 1e-3 * theirs).sum()
        assert wrong.max() <= (clip == "clip5.wav")
