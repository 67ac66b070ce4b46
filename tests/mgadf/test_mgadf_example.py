import runpy
from pathlib import Path


def test_the_pipeline_example_names_the_faults(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "mgadf_pipeline.py"))
    assert example["main"](tmp_path / "images.png") > 0.9
    assert (tmp_path / "images.png").stat().st_size > 10_000
