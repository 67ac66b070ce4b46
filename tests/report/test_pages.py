import json
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.fleets import fleet, recordings
from rig import COARSE

from faultflux.cli import main
from faultflux.datasets import create_dataset, open_dataset
from faultflux.datasets.detectability import detectability
from faultflux.fem import load_machine
from faultflux.generate import generate
from faultflux.report import report
from faultflux.report.charts import Panel, Series, draw_charts, linear_axis, log_axis
from faultflux.report.fault_lines import terminal_orders, vibration_orders
from faultflux.store.index import run_index

STORED_MODEL = Path(__file__).parents[1] / "train" / "format_1_model"
ODD = ['<script>alert("x")</script>', '"><img src=x onerror=y>', r"$\frac{ {{ 7*7 }}", "匝间短路"]


class Page(HTMLParser):
    """A written page, checked to hold no script and to load nothing."""

    def __init__(self, path):
        super().__init__()
        self.words, self.sections, self.pictures, self.charts = [], [], 0, 0
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.words).split())
        assert "url(" not in self.text and "@import" not in self.text

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        assert tag not in ("script", "link", "iframe") and not any(key.startswith("on") for key in attrs)
        assert attrs.get("src", "data:").startswith("data:") and attrs.get("href", "#").startswith("#")
        assert "nan" not in attrs.get("d", "") and "url(" not in str(attrs)
        self.sections += [attrs["id"]] if tag == "section" else []
        self.pictures += tag == "img"
        self.charts += attrs.get("class") == "chart"

    def handle_data(self, data):
        self.words.append(data)


def page_of(source, **keys):
    return Page(report(source, source.with_suffix(".html"), **keys))


def changed_model(folder, **changes):
    shutil.copytree(STORED_MODEL, folder)
    results = json.loads((folder / "results.json").read_text())
    (folder / "results.json").write_text(json.dumps(results | changes))
    return folder


def test_a_generated_dataset_shows_its_machine_and_what_physics_hides(tmp_path):
    classes = {"He": [], "Null": [{"static_eccentricity": 1e-6}], ODD[0]: [{"static_eccentricity": 0.3}]}
    operation = {"speed": [-3000, 30_000], "load": 5}
    study = {"motors": 3, "duration": 0.2, "solver": COARSE, "operation": operation, "classes": classes}
    path = generate(study, tmp_path / "a.h5", jobs=1, progress=False, variation={"drive": False}).path
    with open_dataset(path) as file:
        assert [key.name for key in run_index(file).values()] == list(file["runs"])
    null, plain = (each for each in detectability(path).faults if each.signal == "current")
    assert not null.detectable and plain.detectable
    assert plain.scatter.place in terminal_orders(load_machine("ipm-9s8p"), {"static_eccentricity": 0.3}, 25)
    page = page_of(path)
    assert (
        " ".join(page.sections)
        == "contents detectability machine waveforms spectra images study make-it-again runs-left-out"
    )
    assert "cannot be told apart: He and Null ." in page.text
    assert "ipm-9s8p" in page.text and "30000 rpm" in page.text and "order -4" in page.words
    assert page.pictures == 2 + 3 and ODD[0] in page.words


def test_theory_gives_the_lines_that_the_field_solutions_showed():
    static, dynamic = {"static_eccentricity": 0.1}, {"dynamic_eccentricity": 0.1}
    pair = {"demagnetization": 0.2, "demagnetization_poles": [1, 2]}
    machine = load_machine("ipm-12s10p")  # as in docs/faults.md
    for fault, orders in [(static, {-5, 15}), (dynamic, {-7, 17}), (pair, {-7, -1})]:
        marked = set(terminal_orders(machine, fault, 30))
        assert orders <= marked and all(order % 2 for order in marked)
    assert {4, 6, -6} <= set(terminal_orders(machine, static | dynamic, 30))
    prius = load_machine("prius-2004")
    assert [terminal_orders(prius, fault, 60) for fault in ({}, static, pair)] == [[], [], [4]]
    servo = load_machine("servo-750w")
    assert -14 in terminal_orders(servo, static, 20) and -16 in terminal_orders(
        servo, pair, 20
    )  # slot harmonics
    assert terminal_orders(servo, {"turn_short": 0.1}, 10) == [-6, -2, 6, 10]
    assert [vibration_orders(servo, fault, 8) for fault in ({}, pair)] == [[4, 8], [1, 2, 3, 5, 6, 7]]


def test_labels_channels_and_names_stay_text(tmp_path):
    path = recordings(tmp_path / "a&b.h5", dict(zip(ODD, range(4))), each=2, channels=tuple(ODD[:3]))
    page = page_of(path, healthy=ODD[1])
    assert set(ODD) | {"a&b.h5"} <= set(page.words) and page.pictures == 4 and "MGADF" in page.text
    assert "machine" not in page.sections
    model = changed_model(tmp_path / "model", classes=ODD[:2], data=ODD[2], options={ODD[0]: ODD[1]})
    assert set(ODD[:3]) <= set(page_of(model).words)


def test_a_sweep_shows_its_smallest_severity(tmp_path):
    page = page_of(fleet(tmp_path / "a.h5", {"He": 0, "Sweep": [0.005, 0.05, 0.1]}))
    assert "Sweep 0.05 (0.005)" in page.text


def test_a_sweep_that_starts_faint_leads_with_where_it_shows(tmp_path):
    page = page_of(fleet(tmp_path / "a.h5", {"He": 0, "Sweep": [1e-4, 2e-4, 3e-4, 4e-4, 5e-4, 0.1, 3]}))
    assert "Sweep shows from a severity of 0.1 , in the current" in page.text.partition("Contents")[0]
    assert "cannot be told apart" not in page.text and "vary too much" not in page.text
    assert "Sweep healthy mean current at order −4" in page.text and "current (A)" in page.text


def test_a_sweep_that_never_shows_says_so(tmp_path):
    page = page_of(fleet(tmp_path / "a.h5", {"He": 0, "Sweep": [1e-4, 2e-4]}))
    assert "Sweep does not show at its largest severity, 0.0002" in page.text
    assert "cannot be told apart: He and Sweep" in page.text


def test_a_class_that_shows_in_only_some_runs_is_not_called_invisible(tmp_path):
    path = fleet(tmp_path / "a.h5", {"He": 0, "Mixed": [1e-4, 2e-4, 3e-4, 4e-4, 5e-4, 1, 3]}, severity=1)
    text = page_of(path).text
    assert "vary too much for a linear rule: He and Mixed" in text and "cannot be told apart" not in text


def test_many_classes_give_a_bounded_page(tmp_path):
    path = recordings(tmp_path / "a.h5", {f"c{k}": k for k in range(60)}, 1, channels=("x",), samples=800)
    page = page_of(path)
    assert page.charts == 24 and page.pictures == 12 and "Only 40 of the 60 classes" in page.text


@pytest.mark.parametrize("samples", [0, 1, 20])
def test_runs_too_short_to_judge_still_give_a_page(tmp_path, samples):
    page = page_of(recordings(tmp_path / "a.h5", {"healthy": 0, "worn": 1}, samples=samples))
    assert "worn" in page.words and "told apart" not in page.text


def test_a_dataset_without_runs_gives_a_page(tmp_path):
    with create_dataset(tmp_path / "a.h5"):
        pass
    assert "0 recordings" in page_of(tmp_path / "a.h5").text


def test_a_stored_model_is_reported_without_torch(tmp_path):
    arguments = ["report", str(STORED_MODEL), "-o", str(tmp_path / "a.html")]
    code = (
        f"import sys; sys.modules['torch'] = None; import faultflux.cli as c; sys.exit(c.main({arguments}))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    page = Page(tmp_path / "a.html")
    assert "plain · 30 0.0 % – rough · 30 100.0 % 50.0 %" in page.text and page.charts == 2
    assert "test 60 4 3" in page.text and "not converged" in page.text


def test_calibration_severity_and_features_are_shown(tmp_path):
    level = {"ece": 0.031, "bins": [{"confidence": 0.9, "accuracy": 0.87, "count": 60}]}
    rough = {"label": "rough", "error": 0.012, "error_of_median": 0.2, "true": [0.1], "estimated": [0.112]}
    model = changed_model(
        tmp_path / "model",
        calibration={"by_window": level},
        severity={"error": 0.012, "by_class": [rough]},
        fit={"importances": [{"feature": ODD[0], "importance": 0.25}]},
    )
    page = page_of(model)
    assert "By window: off by 3.1 %" in page.text and "rough 0.012 0.2" in page.text
    assert f"{ODD[0]} 25.0 %" in page.text and page.charts == 2


def test_a_model_of_many_classes_lists_its_commonest_mistakes(tmp_path):
    confusion = 9 * np.eye(50, dtype=int)
    confusion[7, 3] = 5
    level = json.loads((STORED_MODEL / "results.json").read_text())["by_window"] | {
        "confusion": confusion.tolist()
    }
    model = changed_model(tmp_path / "m", classes=[f"c{k}" for k in range(50)], by_window=level, leaks=True)
    page = page_of(model)
    assert "windows c7 c3 5 Split" in page.text and "This split leaks" in page.text


def test_bad_input_is_refused_and_nothing_is_lost(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    changed_model(Path("model"))
    changed_model(Path("damaged"), by_run=None)
    Path("model.html").write_text("mine")
    Path("notes.h5").write_text("no dataset")
    for arguments, cause in [
        ("model", "exists already"),
        ("model -o model/results.json --force", "ends in .html"),
        ("damaged", "results.json is damaged"),
        ("notes.h5", "not a whole HDF5 file"),
        ("missing", "no such dataset or model"),
        (".", "not a faultflux model"),
    ]:
        assert main(["report", *arguments.split()]) == 2 and cause in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.glob("*.html")] == ["mine"]
    assert main(["report", "model", "--force"]) == 0 and "metrics" in Page(Path("model.html")).sections


@given(st.lists(st.floats(width=32), min_size=1, max_size=5))
def test_any_values_get_an_axis_with_ticks(values):
    for axis in (linear_axis("", [values]), log_axis("", [values])):
        (chart,) = draw_charts(axis, axis, [Panel("", [Series(values, values, kind="bold")])])
        svg = ElementTree.fromstring(chart.svg)
        assert len(svg.findall(".//text")) >= 2 and "nan" not in chart.svg
        lines = svg.findall(".//g/path")
        corners = [word for path in lines for word in path.get("d", "").split() if not word.isalpha()]
        assert all(0 <= float(place) <= float(svg.get("viewBox").split()[2]) for place in corners)


def test_a_chart_keeps_any_words_as_text_and_is_the_same_each_time():
    words = [*ODD, "a\x1bb"]
    x, y = (linear_axis(" ".join(words), [[0, 1]]) for _ in "xy")
    panel = Panel(ODD[1], [Series([0, 1], [0, 1], kind="dots")], [(0.5, ODD[0])])
    first, again = draw_charts(x, y, [panel, panel])
    svg = ElementTree.fromstring(first.svg)
    assert first == again and svg.findtext(".//path/title") == ODD[0]
    assert sum(" ".join(ODD) in text.text for text in svg.iter("text")) == 2


def test_a_long_noisy_curve_gives_a_small_chart():
    noise = np.random.default_rng(0).standard_normal(32768)
    x, y = linear_axis("", [0, len(noise)]), linear_axis("", [noise])
    (chart,) = draw_charts(x, y, [Panel("", [Series(np.arange(len(noise)), noise)])])
    assert len(chart.svg) < 40_000
