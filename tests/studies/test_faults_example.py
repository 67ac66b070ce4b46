import runpy
from pathlib import Path


def test_the_example_finds_the_negative_sequence(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/faults.py"))
    faults = {name: example["FAULTS"][name] for name in ("static", "dynamic")}
    assert example["main"](tmp_path, faults) == {"static": -4, "dynamic": -5}
    assert len(list(tmp_path.glob("fault-*.png"))) == 2
