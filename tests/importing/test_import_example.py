import runpy
from pathlib import Path

import pytest
from scipy import constants


def test_the_example_finds_the_unbalance_in_si_units(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/import_recordings.py"))
    peaks = example["main"](tmp_path / "spectra.png")
    assert peaks == pytest.approx({"healthy": 0.02 * constants.g, "unbalanced": 0.3 * constants.g}, abs=0.01)
    assert (tmp_path / "spectra.png").is_file()
