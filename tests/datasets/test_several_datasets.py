import numpy as np
import pytest
from train.stand_ins import fleet_runs, run, tones, write

from faultflux import InputError
from faultflux.datasets import create_dataset, run_table
from faultflux.datasets.splits import cross_validation, split_windows
from faultflux.datasets.windows import load_windows
from faultflux.store.dataset import write_run


def simulated(path, seed, machine="m", **sizes):
    with create_dataset(path, {"machine": machine, "seed": seed}) as file:
        for each in fleet_runs(**sizes):
            write_run(file, each)
    return path


def measured(path, rate=10_000.0, labels=("plain", "rough"), **more):
    random = np.random.default_rng(1)
    return write(
        path,
        [
            run(f"{label}{k}", tones(random, 2000, rate), label=label, sample_rate=rate, **more)
            for label in labels
            for k in range(4)
        ],
    )


def test_the_windows_are_each_datasets_own_and_its_motors_stay_distinct(tmp_path):
    files = [
        simulated(tmp_path / "a.h5", 1),
        simulated(tmp_path / "b.h5", 2, samples=700),
        measured(tmp_path / "rig.h5"),
    ]
    pooled, apart = load_windows(files, 100, 100), [load_windows(each, 100, 100) for each in files]
    order = np.random.default_rng(0).permutation(len(pooled))
    np.testing.assert_array_equal(
        pooled[order].read(), np.concatenate([each.read() for each in apart])[order]
    )
    assert len(set(pooled.groups())) == 5 + 5 + 8 and not pooled.generated
    assert split_windows(pooled).description == "unseen motors or recordings"
    assert len(repr(pooled)) < 200 and len(repr(split_windows(pooled))) < 200


def test_mixed_rates_meet_at_the_lowest(tmp_path):
    pooled = load_windows([simulated(tmp_path / "a.h5", 1), measured(tmp_path / "rig.h5", 5000.0)], 100)
    rig = pooled[pooled.attribute("dataset") == "rig"].read()
    assert pooled.windowing.sample_rate == 5000 and set(abs(np.fft.rfft(rig)).argmax(axis=-1).ravel()) == {4}


@pytest.mark.parametrize("held", [{"dataset": "b"}, {"machine": "other"}])
def test_a_dataset_or_machine_is_held_out_whole(tmp_path, held):
    pooled = load_windows([simulated(tmp_path / "a.h5", 1), simulated(tmp_path / "b.h5", 1, "other")], 100)
    split = split_windows(pooled, hold_out=held)
    assert set(split.train.joined(split.validation).attribute("dataset")) == {"a"}
    assert len(split.test) == (pooled.attribute("dataset") == "b").sum() == len(pooled) // 2


def test_only_the_held_out_dataset_is_tested_even_if_it_lacks_a_class(tmp_path):
    pooled = load_windows(
        [simulated(tmp_path / "a.h5", 1), measured(tmp_path / "rig.h5", labels=["plain"])], 100
    )
    assert set(split_windows(pooled, hold_out={"dataset": "rig"}).test.attribute("dataset")) == {"rig"}


def test_motors_of_one_seed_are_never_on_both_sides(tmp_path):
    pooled = load_windows([simulated(tmp_path / "a.h5", 1), simulated(tmp_path / "b.h5", 1)], 100)
    for split in (
        *cross_validation(pooled),
        split_windows(pooled, hold_out={"dataset": "b"}),
        split_windows(pooled, hold_out={"motor": "a/2"}),
    ):
        known, tested = ({name[-1] for name in part.attribute("motor")} for part in (split.train, split.test))
        assert tested and not known & tested


def test_what_cannot_be_pooled_is_refused(tmp_path):
    first = simulated(tmp_path / "a.h5", 1)
    for others, message in (
        ([first], "named twice"),
        ([measured(tmp_path / "volts.h5", units="V")], "comes in A and V"),
        ([measured(tmp_path / "shaken.h5", signal="vibration")], "not measurable in every run"),
    ):
        with pytest.raises(InputError, match=message):
            load_windows([first, *others], 100)


def test_files_of_one_name_are_told_apart_in_the_table(tmp_path):
    table = run_table([simulated(tmp_path / folder / "data.h5", 1) for folder in "ab"])
    assert len(table) == 40 and table.index.is_unique and table.speed.dtype == float
