import runpy
from pathlib import Path

from rig import COARSE


def on_a_coarse_map(name):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / name))
    example["STUDY"]["solver"] = COARSE
    return example["main"]


def test_the_example_tells_three_classes_apart_on_unseen_motors(tmp_path):
    assert on_a_coarse_map("train_own_model.py")(tmp_path / "picture.png") > 0.8
    assert (tmp_path / "picture.png").exists()


def test_a_motor_of_another_fleet_is_diagnosed_from_its_currents(tmp_path, two_folds):
    found = on_a_coarse_map("diagnose_recording.py")(tmp_path)
    assert (found.label, found.severity) == ("Weak", 0.5) and found.probabilities["Weak"] > 0.8
