import json

import pytest

from faultflux import InputError
from faultflux.reproduce import current_images
from faultflux.reproduce.current_images import TrainingBudget, reproduce
from faultflux.reproduce.current_images_write_up import tables
from faultflux.reproduce.write_up import markdown_table
from faultflux.studies import load_study

pytest.importorskip("torch")

TINY = TrainingBudget("tiny", 5, 0.1, 40, images_per_epoch=5, test_images=15, every_comparison=True, epochs=1)


def test_both_protocols_are_run_written_up_and_not_run_twice(tmp_path, monkeypatch):
    def one_point(*arguments, **changes):
        return load_study(*arguments, **changes | {"operation": {"speed": [3000], "load": [10]}})

    monkeypatch.setattr(current_images, "load_study", one_point)
    monkeypatch.setattr("faultflux.train.models.networks.torch_model._MOST_VALIDATION_IMAGES", 5)
    monkeypatch.setattr("faultflux.train.models.networks.model._SAMPLE_IMAGES", 2)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda figure, path, dpi: path.touch())
    results = reproduce(tmp_path, TINY, ["ipm-9s8p"], jobs=1)
    paper, unseen = results["ipm-9s8p"].values()
    assert len(paper) == len(unseen) == 22
    assert all(found["leaks"] for found in paper.values())
    folds = [unseen["resnet9-dq-ripple" + suffix] for suffix in ("", *(f"-fold{k}" for k in range(2, 6)))]
    assert len({fold["parts"]["test"]["motors"][0] for fold in folds}) == 5
    page = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert "| resnet9 | the paper's image | 98.62 | not converged | not converged |" in page
    assert "shuffled windows (leaks)" in page and "![torque](ipm-9s8p/torque.png)" in page

    monkeypatch.setattr(current_images, "fit_and_save", None)
    monkeypatch.setattr(current_images, "write_up", lambda *arguments: None)
    assert reproduce(tmp_path, TINY, ["ipm-9s8p"], jobs=1) == json.loads(json.dumps(results))
    (one := paper["resnet9-dq-ripple"])["fit"]["converged"] = True
    assert f"| the d and q ripple |  | {100 * one['image_accuracy']:.1f} (5) | not" in tables("tiny", results)


def test_speeds_and_loads_follow_the_machines_rating():
    usual, prius = (current_images.study(machine, "unseen", TINY, 0) for machine in current_images.MACHINES)
    assert usual.keys.operation == load_study("current-images").keys.operation
    assert prius.keys.operation.top_speed == pytest.approx(1.1 * prius.machine.rating.speed)


def test_a_folder_of_other_things_is_left_alone(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match="something other than this experiment"):
        reproduce(tmp_path, TINY)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_cell_stays_text():
    assert markdown_table(["label"], [["a|<b>\n*"]]).splitlines()[2] == r"| a\|\<b\> \* |"
