"""Import beside each format library's own read, on one core.

    python benchmarks/importing.py                         # every format, about 32 MB of samples each
    python benchmarks/importing.py --megabytes 1000 tdms mat wav npy hdf5
    python benchmarks/importing.py --megabytes 640 csv     # a file of 1 GB

`read` is `read_recording`, which also finds the layout and checks every sample. `import` adds the writing
of the dataset, so it is set beside the library's read, and beside that read with a bare h5py write.
Times are the median CPU time of the repeats, with the file in the system's cache. Memory is the growth of a
fresh process during one import, over the size of the recording as it is stored (Linux only).
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import hdf5storage
import lvm_read
import numpy as np
import openpyxl
import pandas
import pyarrow.csv
import pyuff
import soundfile
from nptdms import ChannelObject, TdmsFile, TdmsWriter
from python_calamine import load_workbook
from scipy.io import loadmat, savemat

from faultflux.datasets import import_recordings, read_recording

RATE = 20000  # Hz
AXES = "xyz"
# pyuff 2.5, the last for Python 3.11, has only the older names.
READ_UFF = getattr(pyuff.UFF, "read_datasets", None) or pyuff.UFF.read_sets
WRITE_UFF = getattr(pyuff.UFF, "write_datasets", None) or pyuff.UFF.write_sets


def write_text(path, values, header, separator):
    with path.open("wb") as file:
        file.write(header.encode())
        columns = [np.arange(len(values)) / RATE, *values.T.round(6)]
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator)
        pyarrow.csv.write_csv(pyarrow.table(columns, list("txyz")), file, options)


def write_lvm(path, values):
    header = (
        "LabVIEW Measurement|\nSeparator|Tab\nMulti_Headings|No\nX_Columns|One\n***End_of_Header***|\n|\n"
        "Channels|3||\nDelta_X|5E-5|5E-5|5E-5\n***End_of_Header***|\nX_Value|x|y|z\n"
    )
    write_text(path, values, header.replace("|", "\t"), "\t")


def write_xlsx(path, values):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [list(AXES), *values.round(6).tolist()]:
        sheet.append(row)
    book.save(path)


def write_tdms(path, values):
    with TdmsWriter(path) as writer:
        for part in np.array_split(values, max(len(values) // RATE, 1)):
            writer.write_segment([ChannelObject("run", name, v.copy()) for name, v in zip(AXES, part.T)])


def write_uff(path, values):
    common = {"type": 58, "binary": 0, "func_type": 1, "rsp_node": 1, "ref_node": 0, "ref_dir": 0}
    common |= {"x": np.arange(len(values)) / RATE, "abscissa_spacing": 1, "abscissa_spec_data_type": 17}
    common |= {"ordinate_spec_data_type": 12, "orddenom_spec_data_type": 0}
    sets = [common | {"rsp_dir": number, "data": v.copy()} for number, v in enumerate(values.T, 1)]
    WRITE_UFF(pyuff.UFF(str(path)), sets, "overwrite")


def write_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["values"] = values


def write_mat73(path, values):
    hdf5storage.savemat(str(path), dict(zip(AXES, values.T)), store_python_metadata=False)


def read_hdf5(path):
    with h5py.File(path) as file:
        return [array[()] for array in file.values()]


def read_lvm(path):
    return [lvm_read.read(path, read_from_pickle=False, dump_file=False)[0]["data"][:, 1:]]


def read_xlsx(path):
    return [np.array(load_workbook(path).get_sheet_by_name("Sheet", load_merged_cells=False).to_python()[1:])]


def read_arrow(path):
    return pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False)).columns[1:]


# name: suffix, share of the size (the slow libraries get less), writer, and the peers, which list arrays
FORMATS = {
    "csv": (".csv", 1, lambda path, values: write_text(path, values, "time,x,y,z\n", ","), {
        "pyarrow": read_arrow,
        "pandas": lambda path: [column for _, column in pandas.read_csv(path).items()][1:],
    }),
    "lvm": (".lvm", 1 / 8, write_lvm, {"lvm-read": read_lvm}),
    "xlsx": (".xlsx", 1 / 32, write_xlsx, {"calamine": read_xlsx}),
    "mat": (".mat", 1, lambda path, values: savemat(path, dict(zip(AXES, values.T))), {
        "SciPy": lambda path: [array for name, array in loadmat(path).items() if name in AXES],
    }),
    "mat73": (".mat", 1 / 2, write_mat73, {"h5py": read_hdf5}),
    "tdms": (".tdms", 1, write_tdms, {
        "npTDMS": lambda path: [channel[:] for channel in TdmsFile.read(path)["run"].channels()],
    }),
    "uff": (".uff", 1 / 8, write_uff, {
        "pyuff": lambda path: [function["data"] for function in READ_UFF(pyuff.UFF(str(path)))],
    }),
    "wav": (".wav", 2, lambda path, values: soundfile.write(path, values / 8, RATE, "PCM_24"), {
        "soundfile": lambda path: [soundfile.read(path, dtype="float32")[0]],
    }),
    "npy": (".npy", 1, np.save, {"NumPy": lambda path: [np.load(path)]}),
    "hdf5": (".h5", 1, write_hdf5, {"h5py": read_hdf5}),
}  # fmt: skip

MEMORY_PROBE = """
import importlib, re, sys
from pathlib import Path
from faultflux.datasets import import_recordings

def kilobytes(key):
    return int(re.search(key + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1])

import_recordings(sys.argv[1], sys.argv[3], sample_rate=20000)  # loads the library
before = kilobytes("VmRSS")
import_recordings(sys.argv[2], sys.argv[3], sample_rate=20000, force=True)
print(kilobytes("VmHWM") - before)
"""


def median_times(jobs, repeats, output):
    """The jobs take turns, so that a busy spell slows them alike."""
    times = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.process_time()
            result = job()
            times[name].append(time.process_time() - start)
            del result
            output.unlink(missing_ok=True)
    return {name: np.median(each) for name, each in times.items()}


def measure(name, megabytes, repeats, folder):
    suffix, share, write, peers = FORMATS[name]
    path, small, output = folder / f"large{suffix}", folder / f"small{suffix}", folder / "dataset.h5"
    values = np.random.default_rng(0).normal(size=(int(megabytes * share * 1e6) // 24, 3))
    write(path, values)
    write(small, values[:100])
    del values
    ours = read_recording(path, sample_rate=RATE).signal.values
    for peer in peers.values():
        theirs = np.column_stack([np.squeeze(array) for array in peer(path)])
        np.testing.assert_allclose(ours[::97], theirs[::97], rtol=1e-14)
    stored = ours.nbytes
    del ours, theirs

    def read_and_write(peer):
        with h5py.File(output, "w") as file:
            for number, array in enumerate(peer(path)):
                file[str(number)] = np.asarray(array)

    jobs = {"read": lambda: read_recording(path, sample_rate=RATE)}
    jobs["import"] = lambda: import_recordings(path, output, sample_rate=RATE)
    for library, peer in peers.items():
        jobs[library] = lambda peer=peer: peer(path)
        jobs[library, "write"] = lambda peer=peer: read_and_write(peer)
    times = median_times(jobs, repeats, output)
    fastest = min(peers, key=times.get)
    memory = np.nan
    if sys.platform == "linux":
        probe = subprocess.check_output([sys.executable, "-c", MEMORY_PROBE, small, path, output])
        memory = 1024 * int(probe) / stored
    print(
        f"{name:6}{path.stat().st_size / 1e6:8.0f}  {fastest:10}{1000 * times[fastest]:8.0f}"
        f"{times['read'] / times[fastest]:8.2f}{times['import'] / times[fastest]:8.2f}"
        f"{times['import'] / min(times[library, 'write'] for library in peers):14.2f}{memory:8.2f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("formats", nargs="*", default=list(FORMATS), help=", ".join(FORMATS))
    parser.add_argument("--megabytes", type=float, default=32)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("format file MB  library    read ms    read  import  import/(r+w)  memory")
    for name in arguments.formats:
        with tempfile.TemporaryDirectory() as folder:
            measure(name, arguments.megabytes, arguments.repeats, Path(folder))


if __name__ == "__main__":
    main()
