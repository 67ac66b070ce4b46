"""`faultflux import`: labels, runs and what happens to the output on bad input."""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pytest

from faultflux.cli import main
from faultflux.datasets import import_recordings, info
from faultflux.errors import InputError

VALUES = np.random.default_rng(4).normal(size=(40, 2)).round(3)


def record(path, header="x,y", values=VALUES, rate=None):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if rate:
        header, values = "time," + header, np.column_stack([np.arange(len(values)) / rate, values])
    np.savetxt(path, values, delimiter=",", header=header, comments="")


@pytest.fixture(autouse=True)
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record("data/healthy/1.csv")
    record("data/worn/1.csv", values=-VALUES)


def runs():
    with h5py.File("out.h5") as file:
        return {name: dict(run.attrs) for name, run in file["runs"].items()}


def test_folders_give_labels_and_the_dataset_has_the_common_form(capsys):
    Path("data/README.txt").write_text("Two recordings")
    assert main(["import", "data", "-o", "out.h5", "--sample-rate", "100", "--signal", "current"]) == 0
    assert "100 Hz" in capsys.readouterr().out
    assert runs()["worn_1"] == {
        "label": "worn",
        "motor": "",
        "sample_rate": 100,
        "source_file": "data/worn/1.csv",
    }
    with h5py.File("out.h5") as file:
        assert file.attrs["format"] == "faultflux" and "study" not in file.attrs
        array = file["runs/worn_1/current"]
        np.testing.assert_array_equal(array, -VALUES)
        assert (list(array.attrs["channels"]), array.attrs["units"], array.attrs["measurable"]) == (
            ["x", "y"],
            "",
            1,
        )


def test_patterns_are_expanded_and_a_file_is_taken_once():
    import_recordings(["data/*/*.csv", "data/worn/../worn/1.csv"], "out.h5", label="all", sample_rate=100)
    assert info("out.h5")["classes"] == {"all": 2}


TABLES = {
    "plain": (
        "file,label,motor,sample_rate,load,serial\nhealthy/1.csv,ok,07,100,2.5,007\nworn/1.csv,1,8,200,,x\n"
    ),
    "as saved on Windows": (
        "\ufeffsep=;\r\nBench 2\r\n\r\nFile Name;Label ;MOTOR;Sample Rate;load;serial;\r\n"
        ".\\healthy\\1.CSV; ok;07;100;2,5;007;\r\n;;;;;\r\nworn\\1.csv;1;8;0,2 kHz;;x;\r\n"
    ),
    "paths from elsewhere": (
        "label\tfile\tmotor\tsample_rate\tload\tserial\nok\tdata/healthy/1.csv\t07\t100\t2.5\t007\n"
        "1\tdata/worn/1.csv\t8\t200\t\tx\nother\tabsent.csv\t9\t100\n"
    ),
}


@pytest.mark.parametrize("table", TABLES)
def test_a_table_of_labels(table):
    Path("data/labels.csv").write_bytes(TABLES[table].encode())
    import_recordings("data", "out.h5", labels="data/labels.csv", sample_rate=5)
    healthy, worn = runs().values()
    assert healthy == {
        "label": "ok", "motor": "07", "sample_rate": 100, "load": 2.5, "serial": "007",
        "source_file": "data/healthy/1.csv",
    }  # fmt: skip
    assert (worn["label"], worn["sample_rate"], "load" in worn) == ("1", 200, False)


def test_labels_in_a_workbook():
    book = openpyxl.Workbook()
    for row in [["file", "label", "speed"], ["healthy/1.csv", "Gesund ✓", 1500], ["worn/1.csv", 2, 1.234]]:
        book.active.append(row)
    book.save("data/labels.xlsx")
    import_recordings("data", "out.h5", labels="data/labels.xlsx", sample_rate=5)
    assert [(run["label"], run["speed"]) for run in runs().values()] == [("Gesund ✓", 1500), ("2", 1.234)]


@pytest.mark.parametrize(
    "table, message",
    [
        ("file,class\nhealthy/1.csv,a\n", "'file' and 'label'"),
        ("file,label\nhealthy/1.csv,a\n", "no row for"),
        ("file,label\n1.csv,a\n", "give each its path"),
        ("file,label\nhealthy/1.csv,a\nworn/1.csv,\n", "line 3: 'worn/1.csv' has no label"),
        ("file,label\nhealthy/1.csv,a\nworn/1.csv,b\nworn/1.csv,c\n", "lines 3 and 4"),
        ("file,label\nhealthy/1.csv,Worn\nworn/1.csv,worn\n", "only in case"),
        ("file,label\nhealthy/1.csv,a\nworn/1.csv,worn, badly\n", "more values"),
        ("file,label,sample_rate\nhealthy/1.csv,a,fast\n", "line 2: sample_rate"),
        ('file,label,sample_rate\nhealthy/1.csv,a,"12,000"\n', "decimals or thousands"),
        ("file;label;sample_rate\nhealthy/1.csv;a;12.000\n", "decimals or thousands"),
    ],
)
def test_bad_tables_are_named(table, message):
    Path("data/table.csv").write_text(table)
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        import_recordings("data", "out.h5", labels="data/table.csv", sample_rate=5)


def test_a_name_matches_unless_its_folder_says_otherwise():
    Path("table.csv").write_text("file,label\nC:\\bench\\healthy\\1.csv,a\nC:\\bench\\worn\\2.csv,b\n")
    record("copies/2.csv")
    files = ["data/healthy/1.csv", "copies/2.csv"]
    assert [run.label for run in import_recordings(files, "out.h5", labels="table.csv", sample_rate=5)] == [
        "a",
        "b",
    ]
    with pytest.raises(InputError, match="no row for"):
        import_recordings("data/worn", "other.h5", labels="table.csv", sample_rate=5)


def test_every_recording_keeps_its_own_rate_and_none_goes_without():
    record("data/healthy/1.csv", rate=480)
    with pytest.raises(InputError, match="worn.*states no sample rate"):
        import_recordings("data", "out.h5")
    with pytest.raises(InputError, match="healthy.*480 Hz"):
        import_recordings("data", "out.h5", sample_rate=120)
    record("data/worn/1.csv", rate=120)
    import_recordings("data", "out.h5")
    assert [run["sample_rate"] for run in runs().values()] == [480, 120]


def test_each_sensor_keeps_its_column():
    record("data/worn/1.csv", "Y,X", VALUES[:, ::-1])
    import_recordings("data", "out.h5", sample_rate=5)
    with h5py.File("out.h5") as file:
        np.testing.assert_array_equal(file["runs/worn_1/vibration"], VALUES)
    record("data/worn/1.csv", "y,z")
    with pytest.raises(InputError, match="has the channels y, z"):
        import_recordings("data", "other.h5", sample_rate=5)


def test_bad_input_exits_with_2_and_keeps_the_old_dataset(capsys):
    Path("out.h5").write_text("old")
    command = ["import", "data", "-o", "out.h5", "--sample-rate", "5"]
    assert main(command) == 2
    assert "--force" in capsys.readouterr().err
    record("data/worn/1.csv", values=np.vstack([VALUES, [0, np.nan]]))
    assert main([*command, "--force"]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert "1.csv: channel 'y', line 42" in message
    assert Path("out.h5").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["data", "out.h5"]


def test_bad_files_can_be_left_out():
    record("data/healthy/1.csv", values=np.vstack([VALUES, [0, np.nan]]))
    assert main(["import", "data", "-o", "out.h5", "--sample-rate", "5", "--skip-bad"]) == 1
    summary = info("out.h5")
    assert summary["classes"] == {"worn": 1} and "line 42" in summary["failed"][0]["reason"]


def test_an_input_is_never_the_output():
    before = Path("data/worn/1.csv").read_bytes()
    for files in ("data/worn/1.csv", "data", "data/*/*"):
        with pytest.raises(InputError, match="also an input"):
            import_recordings(files, "data/worn/1.csv", sample_rate=5, force=True)
    assert Path("data/worn/1.csv").read_bytes() == before


def test_a_dataset_inside_the_folder_is_not_imported_again():
    for _ in range(2):
        assert len(import_recordings("data", "data/out.h5", sample_rate=5, force=True)) == 2


def test_info_loads_no_format_library():
    import_recordings("data", "out.h5", sample_rate=5)
    code = "import sys; from faultflux.cli import main; main(['info', 'out.h5']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pyarrow", "scipy", "nptdms", "pyuff", "soundfile", "python_calamine"} & set(loaded.split())
