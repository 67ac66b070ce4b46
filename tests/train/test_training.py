import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from train.stand_ins import fleet, fleet_runs, tones, write

from faultflux import InputError
from faultflux.cli import main
from faultflux.datasets.windows import load_windows
from faultflux.train import load_model, train, training
from faultflux.train.registry import ENCODER_MODULES, NETWORKS

torch = pytest.importorskip("torch")

from faultflux.train.models.networks import training_loop  # noqa: E402

QUICK = {
    "model": "resnet9",
    "window": 50,
    "hop": 200,
    "epochs": 1,
    "images_per_epoch": 16,
    "batch_size": 8,
    "device": "cpu",
}
ODD_LABEL = r"$\rough{$ <b>"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return fleet(tmp_path_factory.mktemp("data") / "data.h5", classes=[("plain", 0.0), (ODD_LABEL, 0.3)])


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(training, "_draw_figures", lambda *arguments: None)


def test_the_command_trains_scores_and_saves(data, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = ["--model", "resnet9", "--epochs", "6", "--window", "200", "--hop", "25"]
    assert main(["train", str(data), "--json", *arguments]) == 0
    results = json.loads(capsys.readouterr().out)
    assert results["accuracy"] > 0.95 and results["split"] == "motor" and not results["leaks"]
    parts = results["parts"]
    assert sorted(sum((part["motors"] for part in parts.values()), [])) == [0, 1, 2, 3, 4]
    assert [path.name for path in tmp_path.iterdir()] == ["data-resnet9"]
    figures = {path.stem for path in (tmp_path / "data-resnet9").glob("*.png")}
    assert figures == {"confusion", "curves", "feature-maps", "grad-cam", "operating-points"}

    model = load_model("data-resnet9")
    assert (model.settings.encoder, model.settings.windowing.sample_rate) == ("dq-ripple", 10_000)
    windows = load_windows(data, 200, 25)
    test = windows[np.isin(windows.attribute("run"), parts["test"]["runs"])]
    assert np.mean(model.predict(test.read()) == test.attribute("label")) == results["accuracy"]
    with pytest.raises(InputError, match=r"expected \(n, 3, 200\)"):
        model.predict(test.read().transpose(0, 2, 1))


@pytest.mark.parametrize(("number", "encoder"), list(enumerate(ENCODER_MODULES)))
def test_networks_and_encoders_combine_and_load_again(data, tmp_path, no_figures, number, encoder):
    options = QUICK | {"model": NETWORKS[number % 4], "encoder": encoder, "stack_channels": number % 3 == 1}
    trained = train(data, tmp_path / "model", **options | {"hop": 1000, "images_per_epoch": 4})
    windows = load_windows(data, 50)[:2].read()
    probabilities = load_model(tmp_path / "model").predict_proba(windows)
    np.testing.assert_allclose(probabilities, trained.predict_proba(windows), atol=1e-4)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


def test_a_seed_fixes_the_training_and_leaves_the_global_one_alone(data):
    before = torch.get_rng_state()
    first, again, other = (train(data, seed=seed, **QUICK).results["fit"]["history"] for seed in (1, 1, 2))
    assert first == again != other
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("stop", [1, 4, 6])
def test_an_interrupted_training_resumes_to_the_same_weights(data, tmp_path, monkeypatch, no_figures, stop):
    options = QUICK | {"epochs": 3, "images_per_epoch": 32}
    whole = train(data, tmp_path / "whole", **options)
    rate = training_loop.learning_rate_factor

    def interrupt(step, steps):
        if step == stop:
            raise KeyboardInterrupt
        return rate(step, steps)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training_loop, "_CHECKPOINT_SECONDS", 0)
        patch.setattr(training_loop, "learning_rate_factor", interrupt)
        train(data, tmp_path / "cut", **options)
    assert not (tmp_path / "cut").exists()
    resumed = train(data, tmp_path / "cut", **options)
    assert resumed.results["fit"]["resumed_at_step"] == stop
    torch.testing.assert_close(*(t.model.network.state_dict() for t in (whole, resumed)), rtol=0, atol=0)
    for row, expected in zip(resumed.results["fit"]["history"], whole.results["fit"]["history"], strict=True):
        assert row == pytest.approx(expected)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut", "whole"]


def test_the_rate_decays_and_the_best_validation_epoch_is_kept(data):
    trained = train(data, **QUICK | {"epochs": 10, "images_per_epoch": 32, "learning_rate": 0.02})
    fit = trained.results["fit"]
    rates = [row["learning_rate"] for row in fit["history"]]
    assert rates[4:] == pytest.approx([0.02, 0.02, 0.006, 0.006, 0.002, 0.0006])
    windows = load_windows(data, 50, 200)
    validation = windows[np.isin(windows.attribute("run"), trained.results["parts"]["validation"]["runs"])]
    batches = list(trained.model.batches(validation, 3 * len(validation)))
    logits = torch.cat([trained.model.network(inputs) for inputs, _ in batches])
    loss = torch.nn.functional.cross_entropy(logits, torch.cat([labels for _, labels in batches])).item()
    best = fit["history"][fit["best_epoch"] - 1]
    assert best["validation_accuracy"] == max(row["validation_accuracy"] for row in fit["history"])
    assert loss == pytest.approx(best["validation_loss"], rel=1e-3)


def test_batches_are_balanced_and_turned_only_in_training(tmp_path):
    classes = [("rare", 0.0), ("common", 0.1), ("common", 0.2), ("common", 0.3)]
    path = fleet(tmp_path / "data.h5", classes=classes)
    model, windows = (
        train(path, encoder="autocorrelation", rotation=1.0, **QUICK).model,
        load_windows(path, 50),
    )
    assert torch.cat([labels for _, labels in model.batches(windows, 80, epoch=0)]).bincount().tolist() == [
        40,
        40,
    ]
    (rows, columns), _ = next(model.batches(windows, 80, epoch=0))
    upright = columns[..., None] * columns[:, :, None]
    torch.testing.assert_close(rows[..., None] * columns[:, :, None], upright.rot90(1, (2, 3)))
    assert torch.equal(*next(model.batches(windows, 80))[0])


def test_five_folds_score_every_motor(data):
    results = train(data, folds=5, bf16=True, **QUICK).results
    assert sorted(fold["parts"]["test"]["motors"][0] for fold in results["folds"]) == [0, 1, 2, 3, 4]
    assert results["accuracy"] == pytest.approx(np.mean([fold["accuracy"] for fold in results["folds"]]))
    low, high = results["by_window"]["intervals"]["accuracy"]
    assert low <= results["accuracy"] <= high and results["intervals_over"] == {"unit": "motor", "count": 5}


def test_the_window_split_is_labelled_as_leaking(data, tmp_path, capsys, no_figures):
    arguments = ["--model", "resnet9", "--split", "window", "--epochs", "1", "--window", "50", "--hop", "200"]
    main(["train", str(data), "-o", str(tmp_path / "model"), *arguments])
    assert "leaks" in capsys.readouterr().out and load_model(tmp_path / "model").results["leaks"]


def test_only_a_model_is_replaced_and_only_when_asked(data, tmp_path, no_figures):
    folder = tmp_path / "model"
    train(data, folder, **QUICK)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        train(data, folder, **QUICK)
    with pytest.raises(InputError, match="not a faultflux model"):
        train(data, tmp_path, force=True, **QUICK)
    train(data, folder, force=True, **QUICK | {"model": "cnn4"})
    assert load_model(folder).settings.model == "cnn4" and (folder / "notes.txt").read_text() == "mine"


def test_a_model_of_format_1_still_opens_and_answers_as_it_did():
    model = load_model(Path(__file__).parent / "format_1_model")
    rng = np.random.default_rng(5)
    windows = [tones(rng, 50, fifth=fifth).T for fifth in (0.0, 0.15, 0.3)]
    np.testing.assert_allclose(model.predict_proba(windows)[:, 1], [0.52, 0.6221, 0.8945], atol=2e-3)


def test_a_damaged_or_newer_model_is_refused(data, tmp_path, no_figures):
    train(data, tmp_path, **QUICK)
    weights, manifest = tmp_path / "network.safetensors", tmp_path / "model.json"
    weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(InputError, match="network.safetensors: the network cannot be read"):
        load_model(tmp_path)
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="version 99 needs a newer faultflux"):
        load_model(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "resnet-9"], "did you mean 'resnet9'"),
        (["--encoder", "stw"], "did you mean 'swt'"),
        (["--encoder", "mgadf", "--channels", "a"], "takes 3 channels"),
        (["--encoder", "array", "--window", "64"], "multiple of 25"),
        (["--model", "cnn4", "--epochs", "0"], "epochs: must be a whole number of at least 1"),
        (["--epochs", "0"], "epochs: must be a whole number from 1 to 1000"),
        (
            ["--device", "cuda"],
            "default model has no use for --device cuda; it is for the networks, such as --model resnet9",
        ),
        (
            ["--option", "batch_size=8"],
            "no option 'batch_size'; it is for the networks, such as --model resnet9",
        ),
        (["--model", "mgadf-svm", "--epochs", "2"], "no option 'epochs'; it is for the networks"),
        (["--model", "cnn4", "--option", "batchsize=8"], "did you mean 'batch_size'"),
        (["--model", "cnn4", "--option", "rotation=often"], "rotation: must be a number from 0 to 1"),
        (["--hold-out", "speed"], "expected KEY=VALUE"),
        (["--folds", "6"], "6 folds need at least 6"),
        (["--model", "cnn4", "--device", "abacus"], "device: 'abacus' cannot be used"),
        (["--model", "fusion", "--encoder", "swt"], "fusion takes no images"),
        (["--option", "pole_pair=2"], "did you mean 'pole_pairs'"),
        (["--window", "8"], "window: must be a whole number from 16"),
        (["--signal", "current", "voltage"], "'voltage' is not measurable"),
        (["--seed", "-1"], "seed: must be"),
    ],
)
def test_bad_arguments_give_one_message_and_write_nothing(data, tmp_path, capsys, arguments, message):
    assert main(["train", str(data), "-o", str(tmp_path / "model"), *arguments]) == 2
    printed = capsys.readouterr()
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out
    assert not any(tmp_path.iterdir())


def test_epochs_go_to_the_default_model(data, two_folds):
    results = train(data, window=50, hop=200, epochs=1, spare_heads=False).results
    assert (results["model"], results["options"]["epochs"]) == ("fusion", 1)


def test_a_second_job_is_kept_from_an_unfinished_model(data, tmp_path, monkeypatch):
    def train_again(*arguments):
        with pytest.raises(InputError, match="another job is training this model"):
            train(data, tmp_path / "model", **QUICK)
        assert list(tmp_path.glob("model.unfinished-*/fold-1/*"))

    monkeypatch.setattr(training, "_draw_figures", train_again)
    train(data, tmp_path / "model", **QUICK)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_window_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="window: must be a whole number from 2 to 2048"):
        train(fleet(tmp_path / "data.h5", motors=3, samples=5000), model="resnet9", window=5000)


def test_only_the_default_model_learns_from_one_class(tmp_path):
    with pytest.raises(InputError, match="needs two classes"):
        train(write(tmp_path / "data.h5", fleet_runs(classes=[("only", 0.0)])), model="mgadf-svm")


def test_without_torch_the_command_says_what_to_install(data, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from faultflux.cli import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-c", script, "train", data, "--model", "cnn4"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert done.returncode == 2 and "pip install '.[train]'" in done.stderr
