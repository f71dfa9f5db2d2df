import runpy
import sys
from pathlib import Path

import numpy as np

SCRIPT = Path(__file__).parents[2] / "examples" / "segment_photograph.py"


def test_mixed_pixels_lie_where_segments_meet(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(SCRIPT), str(tmp_path)])
    names = runpy.run_path(str(SCRIPT))
    borders = np.diff(names["segments"], axis=0).any(axis=2)
    certainty = names["certainty"][1:]
    assert certainty[borders].mean() < 0.65 < 0.8 < certainty[~borders].mean()
    assert (tmp_path / "segments.png").read_bytes().startswith(b"\x89PNG")
