import runpy
from pathlib import Path

import pytest
from rig import COARSE

pytest.importorskip("torch")


def test_the_example_scores_four_models_on_three_drives(tmp_path, two_folds):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "compare_models.py"))
    example["STUDY"].update(solver=COARSE, duration=0.12, operation={"speed": 3000, "load": 5})
    table = example["main"](tmp_path, motors=3, epochs=1, images_per_epoch=64)
    assert table.shape == (4, 9) and table.loc["fusion", "fast"].max() > 0.6
    assert "small CNN" in (tmp_path / "scores.html").read_text("utf-8")
