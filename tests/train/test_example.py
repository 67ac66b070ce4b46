import runpy
from pathlib import Path


def test_the_example_tells_three_classes_apart_on_unseen_motors(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "train_own_model.py"))
    assert example["main"](tmp_path / "picture.png") > 0.8
    assert (tmp_path / "picture.png").exists()
