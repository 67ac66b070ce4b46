"""Files written by each format's own library come back with their values, names, units and rates."""

import datetime
import pickle

import h5py
import hdf5storage
import lvm_read
import numpy as np
import openpyxl
import pytest
import pyuff
import soundfile
from nptdms import ChannelObject, TdmsWriter
from scipy import constants
from scipy.io import savemat, wavfile

from faultflux.datasets import read_recording
from faultflux.errors import InputError

VALUES = np.random.default_rng(1).normal(size=(200, 3))
X, Y, Z = VALUES.T
TIMES = np.arange(200) / 500


def check(recording, values=VALUES, rate=500, names=None, units=None, rtol=0.0):
    np.testing.assert_allclose(recording.signal.values, values, rtol=rtol)
    assert recording.sample_rate == rate
    assert names is None or recording.signal.channels == names
    assert units is None or recording.signal.units == units


@pytest.fixture(params=["5", "7.3"])
def mat(request, tmp_path):
    def write(**variables):
        path = tmp_path / "97.mat"
        if request.param == "5":
            savemat(path, variables)
        else:
            hdf5storage.savemat(str(path), variables, store_python_metadata=False, truncate_existing=True)
        return path

    return write


def cell(*items):
    array = np.empty(len(items), object)
    array[:] = items
    return array


def test_mat_matrix_in_either_orientation(mat):
    check(read_recording(mat(data=VALUES, Fs=500.0)))
    check(read_recording(mat(data=VALUES.T, dt=0.002)))
    check(read_recording(mat(data=np.column_stack([TIMES, VALUES]))))


def test_mat_vectors_beside_a_time_vector_and_settings(mat):
    path = mat(t=TIMES, ax=X, ay=Y, az=Z, gains=np.array([1.0, 2.0, 4.0]), rpm=1500.0, note="bench 2")
    check(read_recording(path), names=("ax", "ay", "az"))


def test_mat_struct_with_names_units_and_a_shaft_rate(mat):
    bearing = {"data": VALUES, "channels": cell("x", "y", "z"), "unit": "g", "sr": 500.0, "rate": 25.0}
    check(read_recording(mat(bearing=bearing)), VALUES * constants.g, 500, ("x", "y", "z"), "m/s²", 1e-15)


def test_mat_array_of_named_structs(mat):
    signals = np.array(
        [("u", "A", X), ("v", "A", Y), ("w", "A", Z)], [(f, object) for f in ("Name", "Unit", "Data")]
    )
    path = mat(run={"X": {"Data": TIMES}, "Y": signals})
    check(read_recording(path, signal="current"), names=("u", "v", "w"), units="A")


def test_mat_names_come_from_the_contents_not_the_file_name(mat):
    path = mat(X118_DE_time=X, X118_FE_time=Y, X118RPM=1796.0)
    check(read_recording(path, sample_rate=500), VALUES[:, :2], names=("X118_DE_time", "X118_FE_time"))
    check(read_recording(path, sample_rate=500, channels=["*FE*", "de_time"]), VALUES[:, [1, 0]])


@pytest.mark.parametrize("channels", [None, ["*_DE_time"], ["DE_time"]])
def test_two_recordings_in_one_mat_file_are_listed(mat, channels):
    path = mat(X098_DE_time=X, X098_FE_time=Y, X099_DE_time=Z, X099_FE_time=-Z)
    with pytest.raises(InputError, match="97.mat.*X098_DE_time.*X099_DE_time"):
        read_recording(path, sample_rate=500, channels=channels)
    check(read_recording(path, sample_rate=500, channels=["X099*"]), np.column_stack([Z, -Z]))


def test_a_spectrum_beside_a_record_is_left_out_and_alone_is_refused(mat):
    spectrum = {"freq": np.arange(101) * 2.5, "level": np.abs(np.fft.rfft(X)), "phasor": np.fft.rfft(X)}
    check(read_recording(mat(x=X, fs=500.0, **spectrum)), VALUES[:, :1])
    with pytest.raises(InputError, match="spectrum"):
        read_recording(mat(fs=500.0, **spectrum))


def test_rates_that_differ_are_not_chosen_between(mat):
    with pytest.raises(InputError, match="--sample-rate"):
        read_recording(mat(x=X, fs=500.0, SampleRate=1000.0))


def test_numpy_arrays_records_and_archives(tmp_path):
    path = tmp_path / "a.npy"
    for array in (VALUES, VALUES.T, np.asfortranarray(VALUES), VALUES.astype(">f8"), VALUES[None]):
        np.save(path, array)
        check(read_recording(path, sample_rate=500))
    np.save(path, np.rec.fromarrays([TIMES, X, Y, Z], names="time,x,y,z"))
    check(read_recording(path), names=("x", "y", "z"))
    np.savez(tmp_path / "a.npz", signal=VALUES, sample_rate=500, channels=["a", "b", "c"])
    check(read_recording(tmp_path / "a.npz"), names=("a", "b", "c"))


def test_counts_become_floats_without_loss(tmp_path):
    for dtype in (np.int16, np.int32):
        counts = np.array([[np.iinfo(dtype).max, 1], [np.iinfo(dtype).min, 0], [3, -1]], dtype)
        np.save(tmp_path / "a.npy", counts)
        assert read_recording(tmp_path / "a.npy", sample_rate=1).signal.values.tolist() == counts.tolist()


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([Planted(tmp_path / "ran")]))
    np.savez(tmp_path / "a.npz", x=np.array([Planted(tmp_path / "ran")]))
    for name in ("a.npy", "a.npz"):
        with pytest.raises(InputError, match="pickled"):
            read_recording(tmp_path / name, sample_rate=1)
    (tmp_path / "a.lvm").write_text(lvm([VALUES]))
    (tmp_path / "a.lvm.pkl").write_bytes(pickle.dumps(Planted(tmp_path / "ran")))
    read_recording(tmp_path / "a.lvm")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.lvm", "a.lvm.pkl", "a.npy", "a.npz"]


def test_hdf5_attributes_at_any_level(tmp_path):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w") as file:
        file["meta/sampling_rate"] = 100
        file.create_dataset("first/acc", data=VALUES, compression="gzip").attrs.update(
            units=np.bytes_("mm/s^2"), channel_names=["x", "y", "z"], fs=500
        )
        file["second/acc"] = VALUES[:150]
    check(read_recording(path, channels=["first"]), VALUES / 1000, 500, ("x", "y", "z"), "m/s²", 1e-15)
    check(read_recording(path, channels=["/second/acc"]), VALUES[:150], 100)
    with pytest.raises(InputError, match="first/acc/x.*200 samples at 500 Hz.*second/acc"):
        read_recording(path)


def test_a_large_hdf5_array_outlives_its_file(tmp_path):
    values = np.random.default_rng(2).normal(size=(70_000, 2))
    with h5py.File(tmp_path / "a.h5", "w", userblock_size=512) as file:
        file["x"] = values
    recording = read_recording(tmp_path / "a.h5", sample_rate=500)
    (tmp_path / "a.h5").write_bytes(b"")
    check(recording, values)


def test_unwritten_hdf5_chunks_are_not_read_as_zeros(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", (1000, 3), float, chunks=(100, 3))[:200] = VALUES
    with pytest.raises(InputError, match="cut off"):
        read_recording(tmp_path / "a.h5", sample_rate=500)


def write_tdms(path, properties, segments=4):
    with TdmsWriter(str(path), index_file=True) as writer:
        for part in np.split(VALUES, segments):
            writer.write_segment(
                [ChannelObject("Run", n, v.copy(), properties) for n, v in zip("xyz", part.T)]
            )
    return path


def test_tdms(tmp_path):
    path = write_tdms(tmp_path / "a.tdms", {"wf_increment": 0.002, "unit_string": "mA"})
    check(read_recording(path, signal="current"), VALUES / 1000, 500, ("x", "y", "z"), "A", 1e-15)
    check(read_recording(path, channels=["/'Run'/'z'"]), VALUES[:, 2:], units="mA")
    with pytest.raises(InputError, match="states no sample rate"):
        read_recording(write_tdms(path, {"wf_increment": 1.0}))


def test_a_tdms_file_cut_anywhere_in_a_segment_is_reported(tmp_path):
    path = write_tdms(tmp_path / "a.tdms", {"wf_increment": 0.002})
    whole = path.read_bytes()
    last = whole.rindex(b"TDSm")
    for damaged in [whole[:cut] for cut in (last + 2, last + 20, last + 40, -500, -8)] + [whole + bytes(999)]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="a.tdms: is cut off"):
            read_recording(path)


def write_uff(path, **changes):
    functions = [
        {
            "type": 58, "binary": 0, "id1": "Time", "func_type": 1, "rsp_ent_name": "DE", "rsp_node": 1,
            "rsp_dir": direction, "ref_ent_name": "NONE", "ref_node": 0, "ref_dir": 0, "data": values.copy(),
            "x": TIMES, "abscissa_spacing": 1, "abscissa_spec_data_type": 17, "ordinate_spec_data_type": 12,
            "orddenom_spec_data_type": 0, "ordinate_axis_units_lab": "g",
        } | changes
        for direction, values in enumerate(VALUES.T, 1)
    ]  # fmt: skip
    file = pyuff.UFF(str(path))
    (getattr(file, "write_datasets", None) or file.write_sets)(functions, "overwrite")
    return path


@pytest.mark.parametrize("spacing", [0, 1])
def test_uff(tmp_path, spacing):
    path = write_uff(tmp_path / "a.uff", abscissa_spacing=spacing)
    check(read_recording(path), VALUES * constants.g, 500, ("DE 1+X", "DE 1+Y", "DE 1+Z"), "m/s²", 1e-10)


def test_uff_spectra_and_cut_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="spectrum"):
        read_recording(write_uff(tmp_path / "a.uff", func_type=2, abscissa_spec_data_type=18))
    path = write_uff(tmp_path / "a.uff")
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match="cut off"):
        read_recording(path)


def lvm(parts, starts=None, separator="\t", x_column=False):
    lines = [
        "LabVIEW Measurement|",
        f"Separator|{'Tab' if separator != ',' else 'Comma'}",
        "Multi_Headings|Yes",
    ]
    lines += [f"X_Columns|{'One' if x_column else 'No'}", "***End_of_Header***|"]
    for part, start in zip(parts, starts or [0]):
        lines += [
            "|",
            "Channels|3|||",
            "Samples|" + f"{len(part)}|" * 3,
            "Time|" + f"10:00:{start:06.3f}|" * 3,
        ]
        lines += ["Y_Unit_Label|V|V|V|", "X0|0|0|0|", "Delta_X|" + "0.002000|" * 3, "***End_of_Header***|"]
        lines += ["X_Value|x|y|z|Comment"]
        lines += ["|".join([f"{t:.6f}" * x_column, *map(repr, row)]) for t, row in zip(TIMES, part.tolist())]
    return "\n".join(lines).replace("|", separator) + "\n"


@pytest.mark.parametrize("separator", "\t,")
@pytest.mark.parametrize("x_column", [False, True])
def test_lvm_segments_are_joined_as_lvm_read_gives_them(tmp_path, separator, x_column):
    text = lvm(np.split(VALUES, 4), [0, 0.1, 0.2, 0.3], separator, x_column)
    (tmp_path / "a.lvm").write_text(text)
    peer = lvm_read.read_str(text)
    joined = np.vstack([peer[number]["data"][:, -3:] for number in range(peer["Segments"])])
    check(read_recording(tmp_path / "a.lvm"), joined, names=("x", "y", "z"), units="V")


def test_a_pause_between_lvm_segments_is_a_gap(tmp_path):
    (tmp_path / "a.lvm").write_text(lvm(np.split(VALUES, 2), [0, 5]))
    with pytest.raises(InputError, match="line 124: a gap"):
        read_recording(tmp_path / "a.lvm")


def test_wav_is_in_fractions_of_full_scale(tmp_path):
    counts = (VALUES * 5000).astype(np.int16)
    wavfile.write(tmp_path / "a.wav", 500, counts)
    check(read_recording(tmp_path / "a.wav"), counts / 32768)
    soundfile.write(tmp_path / "a.wav", VALUES, 500, "DOUBLE")
    check(read_recording(tmp_path / "a.wav"))
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes()[:-240])
    with pytest.raises(InputError, match="cut off"):
        read_recording(tmp_path / "a.wav")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


TABLE = [["Time (ms)", "x", "y", "z"], *([2 * i, *row] for i, row in enumerate(VALUES.tolist()))]


def test_a_workbook_with_notes_a_title_and_totals(tmp_path):
    data = [[], [None, "Bench 2"], [], *([None, *row] for row in TABLE), [None, "Total", 1, 2, 3]]
    notes = [["Operator", "A. B."], ["Speed", 1500], ["Load", 5]]
    check(read_recording(workbook(tmp_path / "a.xlsx", Notes=notes, Data=data, Empty=[])), rtol=1e-15)


def test_workbook_stamps_and_numbers_stored_as_text(tmp_path):
    start = datetime.datetime(2024, 3, 5, 23, 59, 59, 900_000)
    rows = [
        [start + datetime.timedelta(seconds=t), str(x).replace(".", ","), y] for t, x, y in zip(TIMES, X, Y)
    ]
    check(
        read_recording(workbook(tmp_path / "a.xlsx", Data=[["When", "x", "y"], *rows])),
        VALUES[:, :2],
        rtol=1e-15,
    )


def test_sheets_are_recordings_to_choose_between(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Before=TABLE, After=TABLE[:101])
    with pytest.raises(InputError, match="Before/x.*After/x"):
        read_recording(path)
    check(read_recording(path, channels=["after"]), VALUES[:100], rtol=1e-15)


@pytest.mark.parametrize("bad", ["#DIV/0!", None, "n/a", "high"])
def test_a_bad_cell_is_named_by_its_row(tmp_path, bad):
    rows = [[], [], *TABLE[:150], [298, 1, bad, 1], *TABLE[151:]]
    with pytest.raises(InputError, match="'y'.* row 153"):
        read_recording(workbook(tmp_path / "a.xlsx", Data=rows))


def test_a_stray_cell_in_the_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD20000"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="XFD20000"):
        read_recording(tmp_path / "a.xlsx")


@pytest.mark.parametrize("suffix", [".mat", ".h5", ".npy", ".npz", ".tdms", ".uff", ".lvm", ".wav", ".xlsx"])
def test_a_file_of_another_format_is_named(tmp_path, suffix):
    (tmp_path / f"a{suffix}").write_text("time,x\n" * 40)
    with pytest.raises(InputError, match=f"a{suffix}: "):
        read_recording(tmp_path / f"a{suffix}")
