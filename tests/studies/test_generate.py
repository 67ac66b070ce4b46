"""Studies, fleets and files, through the API and the command line."""

import json
import subprocess
import sys
import tomllib

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import COARSE, contents, orders, run_study, values

from faultflux import InputError
from faultflux.cli import main
from faultflux.config import builtin_names, builtin_text
from faultflux.datasets import info
from faultflux.datasets.windows import load_windows
from faultflux.faults import KINDS, parse_fault
from faultflux.fem.rotor_state import Eccentricity
from faultflux.generate import generate
from faultflux.simulation import Simulator
from faultflux.studies import load_study
from faultflux.studies.drive_keys import DriveKeys
from faultflux.studies.fleet import draw_motor
from faultflux.studies.runs import batches, draw_batch

SMALL = """
duration = 0.05
motors = 2
solver = { mesh_size = 2.0, angle_step = 3, current_step = 5 }
[operation]
speed = [1000, { ramp = [1000, 1050] }]
load = { min = 3, max = 4 }
[classes]
He = []
"Se/1" = [{ static_eccentricity = [0.02, 0.03] }]
Weak = [{ demagnetization = { min = 0.1, max = 0.2 }, poles = { adjacent = 2 } }]
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study.toml").write_text(SMALL)
    return tmp_path / "study.toml"


def test_the_file_has_the_documented_form(study, tmp_path):
    done = generate(study, tmp_path / "data.h5", jobs=1)
    assert (done.runs, done.failed) == (16, {})
    assert info(done.path)["classes"] == {"He": 4, "Se/1": 8, "Weak": 4}
    with h5py.File(done.path) as file:
        assert file.attrs["format"] == "faultflux"
        assert json.loads(file.attrs["study"])["sample_rate"] == 10_000
        run = file["runs/Se%2F1_g001_m001_p01"]
        assert (run.attrs["label"], run.attrs["motor"], run.attrs["severity"]) == ("Se/1", 1, 0.03)
        assert (run.attrs["speed"], run.attrs["speed_profile"]) == (1025, "ramp 1000 to 1050")
        form = {key: (a.shape, a.attrs["units"], a.attrs["measurable"]) for key, a in run.items()}
        assert form == {
            "current": ((500, 3), "A", 1),
            "voltage": ((500, 3), "V", 1),
            "speed": ((500,), "rpm", 1),
            "angle": ((500,), "rad", 1),
            "torque": ((500,), "N·m", 0),
        }
        assert list(run["current"].attrs["channels"]) == ["a", "b", "c"]
        steps = run["current"][:] / run.attrs["sensor_step"]
        np.testing.assert_allclose(steps, steps.round(), atol=1e-3)


def test_results_do_not_depend_on_the_workers_the_cache_or_other_runs(study, tmp_path, monkeypatch):
    alone = contents(generate(study, tmp_path / "one.h5", jobs=1).path)
    command = [sys.executable, "-m", "faultflux", "generate", study, "--jobs", "2", "-o"]
    monkeypatch.setenv("FAULTFLUX_CACHE", str(tmp_path / "cache"))
    racing = [
        subprocess.Popen([*command, tmp_path / name], stderr=subprocess.DEVNULL) for name in ("a.h5", "a.h5")
    ]
    assert sorted(job.wait() for job in racing) in ([0, 2], [0, 0])  # the second is refused, or finds it done
    assert contents(tmp_path / "a.h5") == alone
    more = contents(generate(study, tmp_path / "more.h5", jobs=1, motors=3).path)
    assert alone.items() < more.items()
    assert contents(generate(study, tmp_path / "other.h5", jobs=1, seed=2).path) != alone
    assert not list(tmp_path.glob(".*"))


def test_failed_runs_are_recorded_and_reported(study, tmp_path, capsys):
    study.write_text(SMALL.replace("{ min = 3, max = 4 }", "[4, 99]"))
    assert main(["generate", str(study), "-o", str(tmp_path / "data.h5"), "--jobs", "1"]) == 1
    assert "it needs 99 N·m" in capsys.readouterr().err
    summary = info(tmp_path / "data.h5")
    assert (summary["runs"], len(summary["failed"])) == (16, 16)
    assert {run["load"] for run in summary["failed"]} == {99}


def test_windows_start_once_the_fault_has_set_in(study, tmp_path):
    classes = {"He": [], "Late": [{"static_eccentricity": 0.02, "onset": 0.03}]}
    windows = load_windows(generate(study, tmp_path / "data.h5", jobs=1, classes=classes).path, length=100)
    assert [windows.start[windows.labels == label].min() for label in (0, 1)] == [0, 300]


def test_an_existing_file_is_kept(study, tmp_path):
    (tmp_path / "data.h5").write_text("mine")
    assert main(["generate", str(study), "-o", str(tmp_path / "data.h5")]) == 2
    assert (tmp_path / "data.h5").read_text() == "mine"


@pytest.mark.parametrize("own", ["study.toml", "mine.toml"])
@pytest.mark.parametrize("spelling", ["{}", "new/../{}", "linked/{}", "soft.h5", "hard.h5"])
def test_no_output_replaces_the_study_or_its_machine(tmp_path, monkeypatch, capsys, own, spelling):
    texts = {"study.toml": "machine = 'mine.toml'" + SMALL, "mine.toml": builtin_text("ipm-9s8p")}
    monkeypatch.chdir(tmp_path)
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.encode())
    try:
        (tmp_path / "linked").symlink_to(tmp_path)
        (tmp_path / "soft.h5").symlink_to(own)
        (tmp_path / "hard.h5").hardlink_to(own)
    except OSError:
        pytest.skip("this account may not make links")
    output = spelling.format(own)
    for options in ([], ["--force"], ["--force", "--dry-run"]):
        assert main(["generate", str(tmp_path / "study.toml"), "-o", output, *options]) == 2
        assert "is also the input" in capsys.readouterr().err
    with pytest.raises(InputError, match="is also the input"):
        generate(load_study("study.toml"), output, force=True, motors=1)
    assert {name: (tmp_path / name).read_bytes().decode() for name in texts} == texts


def test_the_lowest_sample_rate_keeps_the_fundamental():
    lowest, usual = (run_study(mode="torque", sample_rate=rate, solver=COARSE) for rate in (500, 10_000))
    assert abs(orders(lowest, [4])) == pytest.approx(abs(orders(usual, [4])), rel=2e-3)


@pytest.mark.parametrize(
    ("machine", "series", "share", "turns"),
    [
        ("ipm-9s8p", 78, 0, 0),
        ("ipm-9s8p", 78, 1 / 78, 1),
        ("ipm-9s8p", 78, 0.019, 1),
        ("ipm-9s8p", 78, 0.1, 8),
        ("ipm-12s10p", 92, 0.3, 27),  # 28 would be past the limit
        ("ipm-36s6p", 88, 0.1, 9),  # of one of three branches
    ],
)
def test_a_short_is_of_whole_turns_and_stores_its_true_severity(machine, series, share, turns):
    study = load_study({"machine": machine, "classes": {"x": [{"turn_short": share}]}})
    setup, _, attrs = draw_batch(study, next(batches(study)))
    assert attrs["severity"] == attrs["turn_short"] == turns / series
    assert attrs["turn_short_shorted_turns"] == turns
    assert setup.state_at(0).shorts[0].share.sum() * study.machine.winding.turns == pytest.approx(turns)


def test_the_builtin_sweep_has_twenty_severities_of_each_fault():
    study = load_study("severity-sweep", motors=1)
    drawn = [draw_batch(study, batch).attributes for batch in batches(study)]
    assert len({(attrs["label"], attrs["severity"]) for attrs in drawn}) == 1 + 4 * 20


def test_a_motor_is_the_same_in_every_class_and_motors_differ():
    study = load_study({"motors": 200, "solver": COARSE, "operation": {"speed": 1000, "load": 5}})
    setups = [draw_batch(study, batch).setup for batch in batches(study)]
    for healthy, eccentric, more_so in zip(setups[:200], setups[600:800], setups[800:]):
        assert healthy == eccentric._replace(faults=())
        assert eccentric.faults[0].angle == more_so.faults[0].angle
    drawn = [draw_motor(study, number).attributes for number in range(200)]
    for key in drawn[0].keys() - {*DriveKeys.model_fields, "machine", "pole_pairs", "outside_probes"}:
        assert len({str(motor[key]) for motor in drawn}) >= (3 if key == "sensor_step" else 200), key
    assert np.std([motor["magnet_remanence"] for motor in drawn]) == pytest.approx(0.01, rel=0.1)
    assert {setup.faults[0].poles for setup in setups[200:400]} == {
        (1, 8),
        *((k, k + 1) for k in range(1, 8)),
    }


def test_a_fault_opposite_the_built_in_eccentricity_gives_a_healthy_motor():
    keys = {"motors": 1, "variation": "none", "sensors": "ideal", "duration": 0.05, "solver": COARSE}
    classes = {"x": [{"static_eccentricity": 0.1, "angle": 180}]}
    study = load_study(keys | {"operation": {"speed": 2000, "load": 5}, "classes": classes})
    setup, points, _ = draw_batch(study, next(batches(study)))

    def currents(built_in, faults):
        motor = setup._replace(
            healthy=setup.healthy._replace(eccentricity=Eccentricity(built_in)), faults=faults
        )
        return Simulator(motor).run(points[0], np.random.default_rng(0)).signals["current"].values

    faulty, healthy = currents(0.05 + 0j, setup.faults), currents(-0.05 + 0j, ())
    np.testing.assert_allclose(faulty, healthy, atol=1e-5)
    assert abs(healthy - currents(0j, ())).max() > 0.05


def test_the_total_eccentricity_is_the_vector_sum():
    study = load_study({"classes": {"x": [{"static_eccentricity": 0.1}]}, "motors": 1})
    attrs = draw_batch(study, next(batches(study))).attributes
    size, direction = attrs["built_in_static_eccentricity"]
    turn = np.radians(direction - attrs["static_eccentricity_angle"])
    static = abs(0.1 + size * np.exp(1j * turn))
    assert attrs["total_eccentricity"] == pytest.approx(static + attrs["built_in_dynamic_eccentricity"][0])


def test_two_shorts_are_never_drawn_into_one_coil():
    shorts = [{"turn_short": 0.1, "phase": "a", "coil": 1}, {"turn_short": 0.1}]
    study = load_study({"classes": {"x": shorts}, "motors": 60, "operation": {"speed": 1000, "load": 5}})
    seconds = [draw_batch(study, batch).setup.faults[1] for batch in batches(study)]
    places = {(short.phase, short.coil) for short in seconds}
    assert places == {(phase, coil) for phase in "abc" for coil in (1, 2, 3)} - {("a", 1)}


def test_sensor_errors_act_through_the_loop():
    """The controller cancels an offset in what it reads, so the offset shows in the true torque."""
    errors = {"offset": 0.05, "gain": 0, "noise": 0, "bits": 0, "encoder_bits": 0}
    exact, offset = (
        run_study(speed=300, mode="torque", sensors=each, solver=COARSE) for each in ("ideal", errors)
    )
    vector = 2 / 3 * abs(np.array(offset.attrs["sensor_offset"]) @ np.exp(2j * np.pi / 3 * np.arange(3)))
    ripple = np.std(values(offset, "torque") - values(exact, "torque")) * np.sqrt(2)
    assert ripple == pytest.approx(vector * 10 / 17.5, rel=0.2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("moters = 3", "unknown key 'moters'; did you mean 'motors'"),
        ("machine = 'ipm-9s8'", "did you mean 'ipm-9s8p'"),
        ("machine = 5", "machine: expected a table"),
        ("coupling = 'maped'", "coupling: .*did you mean 'mapped'"),
        ("variation = 'tipical'", "did you mean 'typical'"),
        ("variation = { magnet_scater = 0.1 }", "did you mean 'magnet_scatter'"),
        ("record = ['neutral']", "did you mean 'neutral_voltage'"),
        ("duration = -1", "duration: .*greater than 0"),
        ("duration = 1e9", "duration: .*limit"),
        ("duration = nan", "duration"),
        ("motors = 1_000_000_000", "the limit is"),
        ("motors = true", "motors"),
        ("duration = 1,5", "line 1"),
        ("[drive]\ndead_time = 1", "drive: dead_time"),
        ("[drive]\npwm_frequency = 1e4\ncurrent_bandwidth = 3000", "drive: current_bandwidth: .*unstable"),
        ("[operation]\nspeed = []", "operation.speed: needs at least one"),
        ("[operation]\nspeed = ['fast']", "operation.speed: entry 1"),
        ("[operation]\nspeed = [{ rump = [1, 2] }]", "did you mean 'ramp'"),
        ("[classes]", "classes"),
        ("[classes]\nA = [{ demagnetisation = 0.2 }]", "classes.A: .*did you mean 'demagnetization'"),
        (
            "[classes]\nA = [{ demagnetization = 25 }]",
            "classes.A: demagnetization: .*less than or equal to 1",
        ),
        ("[classes]\nA = [{ demagnetization = 0.2, poles = [9] }]", "poles: .*only 8"),
        ("[classes]\nA = [{ demagnetization = 0.2, poles = [0] }]", "poles: .*from 1"),
        ("[classes]\nA = [{ static_eccentricity = [0.5, 0.95] }]", "static_eccentricity"),
        (
            "[classes]\nA = [{ static_eccentricity = 0.6 }, { dynamic_eccentricity = [0, 0.4] }]",
            "closes",
        ),
        ("[classes]\nA = [{ static_eccentricity = { min = 0.3, max = 0.1 } }]", "above max"),
        ("[classes]\nA = [{ turn_short = 0.1, coil = 4 }]", "coil: .*only 3"),
        ("[classes]\nA = [{ shorted_turns = 40 }]", "shorted_turns"),
        ("[classes]\nA = [{ turn_short = 0.0005 }]", "classes.A: turn_short: .*one of the 78 .*give 0.0129"),
        ("[classes]\nA = [{ turn_short = [0, 0.01, 0.1] }]", "turn_short: shorts less than one"),
        ("[classes]\nA = [{ turn_short = { min = 0, max = 0.1 } }]", "turn_short: .*drawn range"),
        ("[classes]\nA = [{ turn_short = { min = 0.01, max = 0.1 } }]", "turn_short: .*drawn range"),
        ("[classes]\nunknown = []", "classes.unknown: diagnose gives this name"),
        ("[classes]\n' Unknown' = []", "diagnose gives this name"),
        ("", "is empty"),
        ("\n# motors = 2\n", "is empty"),
        ("sample_rate = 549", "sample_rate: .*220 Hz .*3300 rpm.*give 550 Hz"),
        ("sample_rate = 499\noperation.speed = [100, -3000]", "sample_rate: .*200 Hz"),
        ("sample_rate = 499\noperation.speed = { ramp = [100, 3000, 100] }", "sample_rate: .*200 Hz"),
        ("sample_rate = 499\noperation.speed = { steps = [100, -3000] }", "sample_rate: .*200 Hz"),
        ("sample_rate = 499\noperation.speed = { min = -3000, max = 100 }", "sample_rate: .*200 Hz"),
        ("drive.pwm_frequency = 500", "drive.pwm_frequency: .*cannot make the fundamental"),
        (
            "sample_rate=1e5\ndrive.pwm_frequency=1e4\noperation.speed=3e5",
            "drive.pwm_frequency: .*20000 Hz",
        ),
        ("[classes]\nA = [{ turn_short = 0.1, onset = 2 }]", "onset"),
    ],
)
def test_a_bad_study_names_the_file_the_key_and_the_cause(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=f"bad.toml: .*{message}"):
        generate(tmp_path / "bad.toml", tmp_path / "data.h5")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.toml"]


KEYS = st.sampled_from(
    [
        *KINDS,
        *sorted({key for kind in KINDS.values() for key in kind.model_fields}),
        "adjacent",
        "min",
        "max",
        "count",
        "ramp",
    ]
)
ANYTHING = st.recursive(
    st.one_of(st.floats(), st.floats(0, 1), st.integers(-2, 9), st.booleans(), st.sampled_from(["a", ""])),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(st.dictionaries(KEYS, ANYTHING, max_size=3), max_size=2), ANYTHING)
def test_any_table_is_a_study_or_a_clear_error(faults, speed):
    for keys in ({"classes": {"x": faults}}, {"operation": {"speed": speed}}):
        try:
            assert load_study(keys).variants
        except InputError as error:
            assert str(error).startswith("study: ")


def test_a_study_as_people_type_it(tmp_path):
    typed = "\ufeffMachine = 'IPM-9s8p'\r\n\r\n[Classes]\r\nShort = { Turn_Short = 0.1, Phase = 'B' }\r\n"
    (tmp_path / "typed.toml").write_bytes(typed.encode())
    (variant,) = load_study(tmp_path / "typed.toml").variants
    assert variant.label == "Short"
    assert parse_fault(variant.tables[0]) == parse_fault('turn_short=0.1, phase="b"')


def test_a_study_from_numpy():
    sweep = [{"static_eccentricity": np.linspace(0.1, 0.3, 3)}]
    study = load_study(
        {"operation": {"speed": np.arange(1, 3) * 1000}, "classes": {"x": sweep}}, motors=np.int64(2)
    )
    assert (len(study.variants), study.keys.operation.speed, study.keys.motors) == (3, (1000, 2000), 2)


def test_a_printed_builtin_is_a_starting_point(tmp_path, capsysbinary):
    main(["show", "servo-750w"])
    (tmp_path / "mine.toml").write_bytes(capsysbinary.readouterr().out)
    (tmp_path / "study.toml").write_text(builtin_text("default").replace('"ipm-9s8p"', '"mine.toml"'))
    study = load_study(tmp_path / "study.toml")
    assert (study.machine.name, study.keys.operation.load[0].max) == ("mine", 2.39)
    assert load_study("default").resolved()["classes"] == load_study({}).resolved()["classes"]


def test_the_builtin_studies():
    assert [len(load_study(name).variants) for name in builtin_names("studies")] == [5, 5, 4, 81]
    paper = load_study("current-images")
    assert 5 * paper.keys.motors * paper.points * (paper.samples // 500) == 50_000
    assert list(tomllib.loads(builtin_text("default"))["classes"]) == ["He", "De25", "De50", "Se10", "Se20"]


def test_help_and_info_load_nothing_heavy():
    code = "import sys, faultflux.cli, faultflux.datasets; faultflux.cli.build_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "h5py" in loaded
    assert not {"numba", "scipy", "torch", "matplotlib", "pydantic", "sklearn"} & set(loaded)
