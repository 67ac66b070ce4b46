"""Files from other people's instruments, against the figures that their formats' libraries give."""

import tarfile

import h5py
import numpy as np
import pytest
from scipy import constants
from scipy.io import loadmat

from faultflux.datasets import import_recordings, info, read_recording
from faultflux.errors import InputError

G = constants.g


def variable(name):
    return {"channels": [name], "sample_rate": 1}


RECORDS = [  # file, options, shape, rate in Hz, units, the first values in row order
    ("tdms/raw1.tdms", {}, (2000, 7), 50000, "Volts", [-0.18402661, 1.0303049, 1.7352824]),
    ("tdms/big_endian.tdms", {}, (3500, 2), 1000, "", [0, 0, 0, 0.063417586]),
    ("tdms/Digital_Input.tdms", {"channels": ["*All Data*"]}, (20000, 1), 2000, "", [0, 1, 0]),
    ("tdms/Digital_Input.tdms", {"channels": [3]}, (8, 1), 0.8, "", [0, 1, 0]),
    ("tdms/Incremental*", {}, (2, 10), 1 / 0.96, "", [22.75, 10.224817]),
    ("mat_v5/case1.mat", {}, (4096, 2), 1280, "", [0.030021405, -0.74866325]),
    ("mat_v73/partial.mat", variable("var2"), (128, 128), 1, "", [0.74502369, 0.63634261]),
    ("mat_v73/array.mat", variable("a2x2"), (2, 2), 1, "", [1, 3, 4]),
    ("mat_v73/struct.mat", variable("s.c"), (3, 1), 1, "", [1, 2, 3]),
    ("mat_v73/testfile1.mat", variable("data.arr_two_three"), (3, 2), 1, "", [1, 2, 3]),
    ("uff58/*ascii.uff", {}, (79292, 1), 65536, "Pa", [-0.0147553, -0.0172957]),
    ("uff58/*bin.uff", {}, (79292, 1), 65536, "Pa", [-0.01475526, -0.017295705]),
    ("uff58/time-history*", {}, (13, 1), 20000, "m/s²", [-3.81956, -3.56616]),
    ("lvm/long*", {}, (16384, 3), 1 / 0.000977, "m/s²", [0.05253 * G, 0.234571, 0.24444]),
    ("lvm/short.lvm", {}, (10, 2), 25600, "Newtons, m/s²", [0.914018, 1.204792]),
    ("lvm/multi*", {}, (3, 2), 51200, "Volts, m/s²", [-0.035229, 0.532608 * G]),
    ("lvm/with_comments.lvm", {"sample_rate": 1}, (9, 3), 1, "MPa, °C, ml", [1.833787, 5.479238, 0]),
    ("wav/A101_3.WAV", {}, (48044, 2), 48000, "", [-0.088075876, -0.088075876]),
    ("wav/*Quad.wav", {}, (48000, 4), 48000, "", [0, 0, 0, 0]),
    ("wav/*24bit.wav", {}, (5, 3), 8000, "", [-1, -0.99999988, -2.3841858e-07]),
    ("scope_tektronix/scope*", {}, (10000, 4), 1e9, "V, V, A, A", [70, -196, -4.18, -8.44]),
    ("scope_tektronix/F0000CH1.CSV", {}, (2500, 1), 250, "V", [1.84, 1.52]),
    ("scope_rigol/DS1054Z-A.csv", {}, (1200, 4), 2e9, "Volt", [3.28, 0.96, -0.16, 0]),
    ("scope_rigol/DS1102E-D.csv", {}, (600, 2), 500000, "Volt", [-1.28, 5.4]),
    ("scope_keysight/*", {}, (2000, 2), 1e9, "Volt", [-0.00040201005, -0.00020100502]),
    ("scope_yokogawa/*", {}, (10010, 2), 20000, "V, A", [-4.67, -0.196]),
    ("decimal_comma/*", {}, (19972, 2), 399361, "V", [12.125984, 11.496063]),
    ("xlsx/*", {}, (779, 3), 1000, "", [-0.522775462, -0.032397382, 0.856730777]),
]  # fmt: skip


@pytest.mark.parametrize("pattern, options, shape, rate, units, first", RECORDS)
def test_time_records(shared, pattern, options, shape, rate, units, first):
    (path,) = (shared / "data/formats").glob(pattern)
    recording = read_recording(path, **options)
    assert (recording.signal.values.shape, recording.signal.units) == (shape, units)
    assert recording.sample_rate == pytest.approx(rate, rel=1e-6)
    np.testing.assert_allclose(recording.signal.values.ravel()[: len(first)], first, rtol=1e-7)


@pytest.mark.parametrize(
    "name, options, message",
    [
        ("uff58/sample_dataset58_psd.uff", {}, "spectrum"),
        ("mat_v5/case1.mat", {"channels": ["MagSpec_chan_1"]}, "spectrum"),
        ("tdms/Digital_Input.tdms", {}, "2000 Hz.*40 Hz.*0.8 Hz"),
        ("lvm/with_comments.lvm", {}, "line 31: a gap"),
        ("mat_v73/testfile1.mat", {"channels": ["arr_nan"], "sample_rate": 1}, "sample 1: the value is NaN"),
    ],
)
def test_what_is_no_single_time_record(shared, name, options, message):
    with pytest.raises(InputError, match=message):
        read_recording(shared / "data/formats" / name, **options)


def import_set(shared, folder, name):
    with tarfile.open(shared / f"data/{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    import_recordings(folder / name, folder / "a.h5", labels=folder / name / "labels.csv")
    return h5py.File(folder / "a.h5")


def test_the_triaxial_vibration_set(shared, tmp_path):
    with import_set(shared, tmp_path, "adi_triaxial_vibration") as file:
        assert [run["vibration"].shape for run in file["runs"].values()] == [(40000, 3)] * 36
        run = file["runs/1800_HIR_GS_BaLo_WA_11lb.Wfm"]
        assert [run.attrs[key] for key in ("label", "speed_rpm", "load_lb")] == ["inner_race", 1800, 11]
        expected = np.loadtxt(run.attrs["source_file"], delimiter=";", usecols=(1, 2, 3))
        np.testing.assert_array_equal(run["vibration"], expected)
    assert read_recording(next(tmp_path.glob("*/1200_HOR*"))).sample_rate == 20000


def test_the_three_sensor_vibration_set(shared, tmp_path):
    with import_set(shared, tmp_path, "cwru_three_sensor_vibration") as file:
        assert len(file["runs"]) == 9
        for run in file["runs"].values():
            variables, prefix = loadmat(run.attrs["source_file"]), run.attrs["variable_prefix"]
            expected = np.hstack([variables[f"{prefix}_{sensor}_time"] for sensor in ("DE", "FE", "BA")])
            np.testing.assert_array_equal(run["vibration"], expected)
            assert run.attrs["sample_rate"] == 12000


def test_the_three_phase_currents(shared, tmp_path):
    folder = shared / "data/itsc_induction_currents"
    import_recordings(folder, tmp_path / "a.h5", labels=folder / "labels.csv", signal="current")
    summary = info(tmp_path / "a.h5")
    assert summary["classes"] == {"healthy": 4, "itsc_A": 16, "itsc_B": 16, "itsc_C": 16}
    assert (summary["seconds"], summary["sample_rates"]) == (52, [1000])
