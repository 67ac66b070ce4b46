import gc
import pickle
import tracemalloc

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from train.stand_ins import fleet, fleet_runs, run, tones, write

from faultflux import InputError
from faultflux.datasets.windows import load_windows
from faultflux.store.dataset import Run, Signal


@pytest.fixture(scope="module")
def ragged(tmp_path_factory):
    rng = np.random.default_rng(1)
    values = [rng.standard_normal((samples, 3)) for samples in (64, 101, 333)]
    runs = [run(f"r{k}", signal, label="ab"[k % 2]) for k, signal in enumerate(values)]
    return write(tmp_path_factory.mktemp("ragged") / "data.h5", runs), values


@given(length=st.integers(2, 64), hop=st.integers(1, 400))
def test_windows_are_every_slice_that_fits(ragged, length, hop):
    path, values = ragged
    expected = [v[k : k + length].T for v in values for k in range(0, len(v) - length + 1, hop)]
    windows = pickle.loads(pickle.dumps(load_windows(path, length, hop)))
    np.testing.assert_array_equal(windows.read(), np.float32(expected))


def test_arrays_come_with_labels_and_groups(tmp_path):
    windows = load_windows(fleet(tmp_path / "data.h5"), 250, 250, channels=["c", "1"])
    signals, labels, groups = windows.arrays()
    assert signals.shape == (80, 2, 250) and windows.windowing.channels == ("c", "a")
    np.testing.assert_array_equal(
        signals[0], np.float32(fleet_runs()[0].signals["current"].values[:250, [2, 0]].T)
    )
    assert np.bincount(labels).tolist() == [40, 40]
    np.testing.assert_array_equal(groups, windows.attribute("motor"))


def test_compressed_and_reordered_arrays_read_alike_and_leave_no_copy(tmp_path):
    values = tones(np.random.default_rng(0))
    runs = [run("1", values), run("2", values[:, ::-1], channels=("c", "b", "a")), run("3", values)]
    path = write(tmp_path / "data.h5", runs)
    with h5py.File(path, "r+") as file:
        attrs = dict(file["runs/3/current"].attrs)
        del file["runs/3/current"]
        file["runs/3"].create_dataset("current", data=values, compression="gzip").attrs.update(attrs)
    windows = load_windows(path, 1000)
    np.testing.assert_array_equal(windows.read(), np.float32([values.T] * 3))
    copy = windows.reader._readers[0]._path
    del windows
    gc.collect()
    assert copy != path and not copy.exists()


@pytest.mark.parametrize("rate", [48_000.0, 25_600.0, 12_345.0])
def test_mixed_rates_give_one_spectrum(tmp_path, rate):
    def recording(name, own_rate):
        time = np.arange(int(own_rate))[:, None] / own_rate
        lines = [f for f in (500, 4000, 4800, 5800, 9000) if f < own_rate / 2]
        values = sum(np.cos(2 * np.pi * f * time) for f in lines)
        return run(name, values, "vibration", ("x",), sample_rate=own_rate)

    windows = load_windows(
        write(tmp_path / "d.h5", [recording("1", 12_000.0), recording("2", rate)]), 6000, 6000
    )
    slow, fast = abs(np.fft.rfft(windows.read()[:, 0])) / 3000  # lines 2 Hz apart
    assert (windows.windowing.sample_rate, windows.windowing.bandwidth) == (12_000, 4800)
    np.testing.assert_allclose(slow[[250, 2000, 2400, 2900]], [1, 1, 0.5, 0], atol=1e-3)
    np.testing.assert_allclose(fast, slow, atol=1e-3)


def test_a_point_that_a_motor_failed_is_left_out_in_every_class(tmp_path):
    failed = run("lost", None, label="third", motor=1, operating_point="2000 rpm", reason="voltage limit")
    windows = load_windows(write(tmp_path / "data.h5", [*fleet_runs(), failed], generated=True))
    points = {(attrs["motor"], attrs["speed"]) for attrs in windows.runs}
    assert len(windows.runs) == 18 and (1, 2000) not in points


def test_balanced_windows_hold_as_many_of_each_class(ragged):
    windows = load_windows(ragged[0], 32, 1)
    drawn = windows.balanced(400, np.random.default_rng(0))
    assert np.bincount(drawn.labels).tolist() == [200, 200]
    assert len(set(drawn.start[drawn.labels == 1])) == np.sum(windows.labels == 1)


def test_memory_does_not_grow_with_the_signal(tmp_path):
    peaks = []
    for samples in (10_000, 100_000):
        path = fleet(tmp_path / f"{samples}.h5", motors=3, samples=samples)
        tracemalloc.start()
        assert sum(map(len, load_windows(path, 500, 250).batches(64))) == 12 * (samples // 250 - 1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0] < path.stat().st_size / 10


ZEROS = np.zeros((600, 3))
TRUTH = Run("2", run("2", None).attrs, {"torque": Signal(ZEROS[:, 0], "N m", ("torque",), measurable=False)})


@pytest.mark.parametrize(
    ("runs", "arguments", "message"),
    [
        ([run("1", ZEROS), run("2", ZEROS[:99])], {}, "run '2' has 99 samples"),
        ([run("1", ZEROS), run("2", ZEROS, units="mA")], {}, "A and mA"),
        ([run("1", ZEROS), run("2", ZEROS[:, :2], channels=("a", "b"))], {}, "run '2' has the channels"),
        ([run("1", ZEROS), run("2", ZEROS + np.nan)], {}, "/runs/2/current holds a NaN"),
        ([run("1", ZEROS)], {"signal": "curent"}, "did you mean 'current'"),
        ([run("1", ZEROS)], {"channels": ["d"]}, "no channel 'd'"),
        ([run("1", ZEROS)], {"hop": 0}, "hop: must be at least 1"),
        ([TRUTH], {"signal": "torque"}, "not measurable"),
        ([], {}, "holds no run"),
    ],
)
def test_bad_data_is_refused(tmp_path, runs, arguments, message):
    with pytest.raises(InputError, match=message):
        load_windows(write(tmp_path / "data.h5", runs), **arguments).read()


def test_a_replaced_file_is_noticed(tmp_path):
    windows = load_windows(fleet(tmp_path / "data.h5"))
    fleet(tmp_path / "other.h5", motors=6).replace(tmp_path / "data.h5")
    with pytest.raises(InputError, match="changed while"):
        windows.read()


def test_only_windows_of_one_file_that_were_cut_alike_are_joined(tmp_path):
    first, second = (fleet(tmp_path / name) for name in ("a.h5", "b.h5"))
    windows, closer = load_windows(first, 250, 250), load_windows(first, 250, 100)
    np.testing.assert_array_equal(windows.joined(closer).read(), np.vstack([windows.read(), closer.read()]))
    with pytest.raises(InputError, match=r"b\.h5: .* another dataset, .*a\.h5"):
        windows.joined(load_windows(second, 250, 250))
    for key, value in ("length", 200), ("channels", ["c", "b", "a"]):
        with pytest.raises(InputError, match=f"with {key} .* cannot be joined"):
            windows.joined(load_windows(first, **{"length": 250, key: value}))
