import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from train.stand_ins import fleet, run, tones, write

from faultflux import InputError
from faultflux.datasets.splits import cross_validation, split_windows
from faultflux.datasets.windows import load_windows


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    classes = [("healthy", 0.0), ("sweep", 0.1), ("sweep", 0.2), ("sweep", 0.4)]
    path = fleet(tmp_path_factory.mktemp("fleet") / "data.h5", motors=10, classes=classes)
    return load_windows(path, 200, 100)


def values(split, key):
    return [set(part.attribute(key).tolist()) for part in (split.train, split.validation, split.test)]


def are_disjoint(sets):
    return sum(map(len, sets)) == len(set().union(*sets))


@given(seed=st.integers(0, 1000), motors=st.integers(3, 10), by=st.sampled_from([None, "run"]))
def test_no_group_is_in_two_parts_and_every_class_is_in_each(windows, seed, motors, by):
    some = windows[windows.attribute("motor") < motors]
    split = split_windows(some, by, seed=seed)
    assert split.by == (by or "motor") and not split.leaks
    assert are_disjoint(values(split, "run")) and are_disjoint(values(split, split.by))
    assert values(split, "label") == [{"healthy", "sweep"}] * 3
    assert len(split.train) + len(split.validation) + len(split.test) == len(some)


@given(seed=st.integers(0, 1000))
def test_motors_that_lack_classes_still_give_whole_parts(windows, seed):
    healthy_only = np.random.default_rng(seed).permutation(10)[:7]
    split = split_windows(
        windows[~np.isin(windows.attribute("motor"), healthy_only) | (windows.labels == 0)], seed=seed
    )
    assert are_disjoint(values(split, "motor")) and values(split, "label") == [{"healthy", "sweep"}] * 3


def test_the_shares_are_60_20_20(windows):
    assert list(map(len, values(split_windows(windows), "motor"))) == [6, 2, 2]
    split = split_windows(windows, "window")
    assert [len(part) / len(windows) for part in (split.train, split.validation, split.test)] == [
        0.6,
        0.2,
        0.2,
    ]
    assert split.leaks and "leaks" in split.description


@pytest.mark.parametrize("by", ["motor", "run", "window"])
def test_five_folds_test_each_window_once(windows, by):
    splits = cross_validation(windows, by)
    tested = [(r, s) for split in splits for r, s in zip(split.test.run, split.test.start)]
    assert len(splits) == 5 and len(tested) == len(set(tested)) == len(windows)
    assert by == "window" or all(are_disjoint(values(split, by)) for split in splits)


@pytest.mark.parametrize("by", ["motor", "run"])
def test_a_held_out_speed_is_only_tested(windows, by):
    split = split_windows(windows, by, {"speed": "2000"})
    assert values(split, "speed") == [{1000}, {1000}, {2000}]
    assert are_disjoint(values(split, by)) and split.description == f"unseen {by}s at unseen speed = 2000"


@pytest.mark.parametrize("by", ["motor", "run"])
def test_a_held_out_severity_is_tested_beside_healthy_runs(windows, by):
    split = split_windows(windows, by, {"severity": "0.15..0.3"})
    assert values(split, "severity") == [{0, 0.1, 0.4}, {0, 0.1, 0.4}, {0, 0.2}]
    assert are_disjoint(values(split, by))


def test_a_ramp_through_a_held_out_speed_is_left_out(tmp_path):
    profiles = {
        "1000": 1000,
        "2000": 2000,
        "ramp 1000 to 3000": 2000,
        "ramp 1800 to 3000": 2400,
        "ramp 0 to 900": 450,
    }
    runs = [
        run(
            f"{label}{motor}{text}",
            np.zeros((500, 3)),
            label=label,
            motor=motor,
            speed=mean,
            speed_profile=text,
        )
        for label in "ab"
        for motor in range(3)
        for text, mean in profiles.items()
    ]
    windows = load_windows(write(tmp_path / "data.h5", runs))
    train, _, test = values(split_windows(windows, hold_out={"speed": 2000}), "speed_profile")
    assert (train, test) == ({"1000", "ramp 0 to 900"}, {"2000"})
    train, _, test = values(
        split_windows(windows, hold_out={"speed_profile": "ramp 1000 to 3000"}), "speed_profile"
    )
    assert len(train) == 4 and test == {"ramp 1000 to 3000"}


def test_a_speed_typed_as_it_is_shown_meets_the_ramp_that_starts_there(tmp_path):
    profiles = [[100.0], [1000 / 3], [1000 / 3, 900.0]]
    runs = [
        run(f"{motor}{values}", np.zeros((500, 3)), motor=motor, speed=np.mean(values), speed_values=values)
        for motor in range(3)
        for values in profiles
    ]
    split = split_windows(load_windows(write(tmp_path / "data.h5", runs)), hold_out={"speed": "333.3333333"})
    assert values(split, "speed") == [{100}, {100}, {1000 / 3}]


def test_copies_of_one_motor_are_not_passed_off_as_unseen(windows):
    alike = dataclasses.replace(
        windows, studies=({"variation": {"magnet_scatter": 0.0, "fault_position": False}},)
    )
    assert "all alike" in split_windows(alike).description


def test_named_motors_can_be_held_out(windows):
    train, validation, test = values(split_windows(windows, hold_out={"motor": [3, 4]}), "motor")
    assert test == {3, 4} and train | validation == {0, 1, 2, 5, 6, 7, 8, 9}


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda w: split_windows(w[w.attribute("motor") < 2]), "too few motors.*has 2.*at least 3"),
        (lambda w: split_windows(w[w.attribute("motor") < 1], "run"), "too few runs.*'healthy' has 2"),
        (lambda w: cross_validation(w[w.attribute("motor") < 4]), "5 folds need at least 5"),
        (lambda w: split_windows(w, "moter"), "did you mean 'motor'"),
        (lambda w: split_windows(w, hold_out={"speed": 1500}), "no run has speed = 1500.*1000.0, 2000.0"),
        (lambda w: split_windows(w, hold_out={"severity": 0}), "no run of class 'healthy'"),
        (lambda w: split_windows(w, "window", {"speed": 1000}), "does not go with"),
        (lambda w: split_windows(w, seed=-1), "seed: must be from 0 to 4294967295"),
        (lambda w: cross_validation(w, seed=2**32), "seed: must be from 0 to 4294967295"),
    ],
)
def test_an_impossible_split_is_refused(windows, attempt, message):
    with pytest.raises(InputError, match=message):
        attempt(windows)


@pytest.mark.parametrize(("motor", "by"), [(lambda k: "", "run"), (lambda k: f"rig {k // 2}", "motor")])
def test_recordings_are_split_by_motor_only_where_motors_are_named(tmp_path, motor, by):
    runs = [run(f"{k}", np.zeros((600, 3)), label="ab"[k // 6], motor=motor(k)) for k in range(12)]
    split = split_windows(load_windows(write(tmp_path / "data.h5", runs)))
    assert split.by == by and are_disjoint(values(split, by))


def test_labels_shuffled_by_run_score_at_chance_unless_windows_are_shuffled(tmp_path):
    rng = np.random.default_rng(0)
    runs = [run(f"{k}", tones(rng, 320, noise=0.1), label="abcd"[k % 4]) for k in range(200)]
    windows = load_windows(write(tmp_path / "data.h5", runs), 300, 4)

    def accuracy(split):
        train, test = (
            abs(np.fft.rfft(part.read())).reshape(len(part), -1) for part in (split.train, split.test)
        )
        return KNeighborsClassifier(1).fit(train, split.train.labels).score(test, split.test.labels)

    assert accuracy(split_windows(windows, "window")) > 0.95
    assert np.mean([accuracy(split) for split in cross_validation(windows)]) == pytest.approx(0.25, abs=0.08)
