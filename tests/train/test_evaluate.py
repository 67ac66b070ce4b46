import json

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from train.stand_ins import fleet, fleet_runs, run, tones, write

from faultflux import InputError
from faultflux.cli import main
from faultflux.datasets.windows import load_windows
from faultflux.evaluate import evaluate
from faultflux.train import train


@pytest.fixture(scope="module")
def known(tmp_path_factory, two_folds):
    folder = tmp_path_factory.mktemp("evaluate")
    train(fleet(folder / "data.h5"), folder / "forest", model=RandomForestClassifier(20), window=100)
    return folder


def recordings(path, rate=10_000.0, classes=(("plain", 0.0), ("rough", 0.3)), order=(0, 1, 2)):
    random, names = np.random.default_rng(1), tuple("abc"[k] for k in order)
    return write(
        path,
        [
            run(
                f"{number}-{k}",
                tones(random, 2000, rate, fifth=fifth)[:, order],
                channels=names,
                label=label,
                sample_rate=rate,
            )
            for number, (label, fifth) in enumerate(classes)
            for k in range(3)
        ],
    )


def test_on_its_own_dataset_a_model_gets_its_test_scores(known):
    results, (score,) = (
        json.loads((known / "forest/results.json").read_text()),
        evaluate(known / "forest", known / "data.h5"),
    )
    assert (score.accuracy, score.windows) == (results["accuracy"], results["by_window"]["count"])
    assert score.low is results["by_window"]["intervals"] is None  # one motor was tested
    assert (score.runs, score.trained_on, score.leaks) == (4, 16, False)


def test_training_motors_alone_are_said_to_leak(known, tmp_path):
    motors = json.loads((known / "forest/results.json").read_text())["parts"]["train"]["motors"]
    seen = write(
        tmp_path / "seen.h5", [x for x in fleet_runs() if x.attrs["motor"] in motors], generated=True
    )
    assert evaluate(known / "forest", seen)[0].leaks


def test_rate_and_channel_order_are_the_models_and_noise_takes_it_to_chance(known, tmp_path):
    other = recordings(tmp_path / "other.h5", 25_000.0, order=(2, 1, 0))
    clean, drowned = evaluate(known / "forest", other, snr=-30)
    assert drowned.low < 0.5 < drowned.high
    assert clean.accuracy > 0.95 and clean.snr is None and drowned.accuracy < 0.65


def test_the_command_gives_a_table_json_and_a_page(known, tmp_path, capsys):
    data = recordings(tmp_path / "rig.h5", classes=(("rough", 0.3), ("<b>new", 0.1)))
    command = [
        "evaluate",
        str(known / "forest"),
        "--data",
        str(data),
        str(known / "data.h5"),
        "--snr",
        "20",
        "10",
    ]
    assert main([*command, "--json", "--report", str(tmp_path / "page.html")]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [(row["data"], row["snr"]) for row in rows[:4]] == [
        ("rig", None),
        ("rig", 20),
        ("rig", 10),
        ("data", None),
    ]
    assert rows[0]["recall"] == {"rough": rows[0]["accuracy"]} and rows[0]["other_classes"] == ["<b>new"]
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "without the class &lt;b&gt;new" in page and "<svg" in page
    assert main(command) == 0 and "10 dB" in capsys.readouterr().out
    assert main([*command, "--report", str(tmp_path / "page.html")]) == 2


def test_fusion_of_several_signals_is_scored_on_one(tmp_path, two_folds):
    both = [
        x.__class__(x.name, x.attrs, {**x.signals, "vibration": x.signals["current"]}) for x in fleet_runs()
    ]
    trained = train(write(tmp_path / "both.h5", both, generated=True), window=128, epochs=3)
    assert evaluate(trained, recordings(tmp_path / "rig.h5"))[0].accuracy > 0.9
    assert (
        len(load_windows(tmp_path / "rig.h5").windowing.channels)
        == 3
        < len(trained.settings.windowing.channels)
    )


def test_what_cannot_be_scored_is_refused(known, tmp_path):
    with pytest.raises(InputError, match="has none of the classes"):
        evaluate(known / "forest", recordings(tmp_path / "x.h5", classes=(("other", 0),)))
    with pytest.raises(InputError, match="snr: must be"):
        evaluate(known / "forest", known / "data.h5", snr=[np.nan])
