"""Text tables in the layouts that instruments, loggers and people write."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faultflux.datasets import read_recording
from faultflux.errors import InputError
from faultflux.importing.readers import blocks

VALUES = np.random.default_rng(0).normal(size=(60, 2)).round(4)


def rows(form, count=60):
    """Lines at 1 kHz, from a form with the index i, the time t in s and the values a and b."""
    return "".join(form.format(i=i, t=i / 1000, a=a, b=b) + "\n" for i, (a, b) in enumerate(VALUES[:count]))


def beside(settings, form, width):
    lines = rows(form).splitlines()
    return "".join(
        (settings[i] if i < len(settings) else "," * width) + line + "\n" for i, line in enumerate(lines)
    )


@pytest.fixture
def read(tmp_path):
    def read(text, name="bench.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_recording(tmp_path / name, **options)

    return read


TAB, AB, UNNAMED = rows("{t},{a},{b}"), ("a", "b"), ("channel 1", "channel 2")
LAYOUTS = {
    "plain": ("time,a,b\n" + TAB, AB, ""),
    "no header": (TAB, UNNAMED, ""),
    "three rows": ("Time,a,b\n" + rows("{t},{a},{b}", 3), AB, ""),
    "byte-order mark, no header": ("\ufeff" + TAB, UNNAMED, ""),
    "time last, capitals": ("a,b,TIME\n" + rows("{a},{b},{t}"), AB, ""),
    "decimal comma": ("Zeit [s];a [V];b [V]\n" + rows("{t};{a};{b}").replace(".", ","), AB, "V"),
    "quoted decimal comma": ('"t","a","b"\n' + rows('"{t}","{a}","{b}"').replace(".", ","), AB, ""),
    "tabs, old line ends": (("t\ta\tb\n" + rows("{t}\t{a}\t{b}")).replace("\n", "\r"), AB, ""),
    "doubled line ends": (("t,a,b\n" + TAB).replace("\n", "\r\r\n"), AB, ""),
    "aligned": ("# time   a   b\n" + rows("{t:9.4f} {a:9.4f} {b:9.4f}"), AB, ""),
    "aligned, units": ("Time (ms) a (V) b (V)\n" + rows("{i} {a} {b}"), AB, "V"),
    "aligned, long names": ("Time (ms) Left side Right side\n" + rows("{i}.5 {a} {b}"), UNNAMED, ""),
    "spaces after commas": ("t, a, b\n" + rows("{t}, {a}, {b} "), AB, ""),
    "unit in the name": ("time_ms,a,b\n" + rows("{i},{a},{b}"), AB, ""),
    "camel case": ("timeMs,a,b\n" + rows("{i},{a},{b}"), AB, ""),
    "short name with unit": ("t_us,a,b\n" + rows("{i}000,{a},{b}"), AB, ""),
    "microseconds": ("Time (µs),a,b\n" + rows("{i}000,{a},{b}"), AB, ""),
    "unit after a slash": ("t/ms;a/V;b/V\n" + rows("{i};{a};{b}"), AB, "V"),
    "unit after in": ("in s,a in V,b in V\n" + TAB, AB, "V"),
    "units in the cells": ("t,a,b\n" + rows("{i}ms,{a} V,{b} V"), AB, "V"),
    "units row": ("Time,a,b\nms,V,V\n\n" + rows("{i},{a},{b}"), AB, "V"),
    "title and totals": ("Bench 2\n\nt,a,b\n" + TAB + "\nTotal,1.5,2.5\nExported today\n,,\n", AB, ""),
    "long header": ("".join(f"Key {chr(65 + i % 26)},{i}\n" for i in range(300)) + "t,a,b\n" + TAB, AB, ""),
    "table of settings": ("gain,range,filter\n1,10,500\n\nt,a,b\n" + TAB, AB, ""),
    "pandas index": (",time,a,b\n" + rows("{i},{t},{a},{b}"), AB, ""),
    "pandas numbers": ("0,1,2\n" + TAB, ("1", "2"), ""),
    "R row names": ('"t","a","b"\n' + "".join(f'"{n}",{x}\n' for n, x in enumerate(TAB.split(), 1)), AB, ""),
    "label columns": ("t,a,b,label,state\n" + rows("{t},{a},{b},3,run"), AB, ""),
    "text first": ("machine,t,a,b\n" + rows("pump,{t},{a},{b}"), AB, ""),
    "totals under text": ("fs=1000\nfault,a,b\n" + rows("minor,{a},{b}") + "Total,1,2\n", AB, ""),
    "stamps in parts": ("Rate,fs=1 kHz\nDate,Hour,ms,a,b\n" + rows("20240305,10,{a:.0f},{a},{b}"), AB, ""),
    "stamps": ("when,a,b\n" + rows("2024-03-05T23:59:58.{i:03}Z,{a},{b}"), AB, ""),
    "ISO stamps": ("when,a,b\n" + rows("2024-03-05 10:20:30.{i:03},{a},{b}"), AB, ""),
    "date and time": ("Date;Time;a;b\n" + rows("05.03.2024;10:00:00,{i:03};{a};{b}"), AB, ""),
    "month names": ("timestamp,a,b\n" + rows("5 Mar 2024 10:00:00.{i:03},{a},{b}"), AB, ""),
    "epoch seconds": ("timestamp,a,b\n" + rows("1700000000.{i:03},{a},{b}"), AB, ""),
    "coarse stamps beside seconds": ("Time,Elapsed (s),a,b\n" + rows("10:00:00,{t},{a},{b}"), AB, ""),
    "time for each channel": ("t1 (s),a,t2 (s),b\n" + rows("{t},{a},{t},{b}"), AB, ""),
    "rate in a comment": ("# Sample rate: 1 kHz\na,b\n" + rows("{a},{b}"), AB, ""),
    "rate with its unit apart": ("Sampling Frequency,1,kHz\na,b\n" + rows("{a},{b}"), AB, ""),
    "rate in brackets": ("Sample Rate (kS/s);1,0\nn;a;b\n" + rows("{i};{a};{b}").replace(".", ","), AB, ""),
    "rate among facts": ("# motor 3, fs=1000 Hz, 1500 rpm\n" + rows("{a},{b}"), UNNAMED, ""),
    "period": ("Sampling Period,1.0e-03,\nWaveform Data,\n" + rows("{a},{b},"), UNNAMED, ""),
    "rate in a column": ("a,b,sample_rate\n" + rows("{a},{b},1000"), AB, ""),
    "unitless ms beside a rate": ("Scan Rate: 1000\ntime,a,b\n" + rows("{i},{a},{b}"), AB, ""),
    "thinned export": ("Sample Rate,1e9\nSource,a,b\nSecond,Volt,Volt\n" + TAB, AB, "Volt"),
    "increment above its value": (
        "X,a,b,Start,Increment,\nSequence,Volt,Volt,-3e-2,1e-3\n" + rows("{i},{a},{b},"), AB, "Volt",
    ),
    "increment among the names": ("a,b,t0 =-6.0e-03, tInc = 1.0e-03,\n" + rows("{a},{b},,"), AB, ""),
    "numbered": ("x-axis,1,2\nsecond,Volt,Volt\n" + rows("{t:+E},{a:+E},{b:+E}"), ("1", "2"), "Volt"),
    "keys left of the samples": (
        '"TraceName","a","b"\n"VUnit","V","Pa"\n"SampleRate",1000,1000\n"HOffset",0,0\n' + rows(",{a},{b}"),
        AB, "V, Pa",
    ),
    "settings for each column": (
        "Model,M\nVertical Units,V,Pa\nSample Interval,1e-3,1e-3\nRecord Length,60,60\nTIME,a,b\n" + TAB,
        AB, "V, Pa",
    ),
    "settings beside the samples": (
        beside(['"Record Length",60,"Points",', '"Sample Interval",1e-3,s,', '"Trigger Time",0.1,s,'],
               "{t},{a},{b}", 3),
        UNNAMED, "",
    ),
    "two blocks side by side": (
        "".join(
            f"{one},{two}\n"
            for one, two in zip(*(
                beside(["Record Length,60,,", f"Source,{name},,", "Vertical Units,V,,", "Yzero,0.0,,"],
                       "{t},{" + name + "},", 3).splitlines()
                for name in AB
            ))
        ),
        AB, "V",
    ),
    "extra values in the first row": (TAB.replace("\n", ",0.9,0.8\n", 1), UNNAMED, ""),
    "counter with falling times": ("#,Time(ms),a,b\n" + rows("{i},-{i},{a},{b}"), AB, ""),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(read, layout):
    text, names, units = LAYOUTS[layout]
    recording = read(text)
    assert (recording.signal.channels, recording.signal.units, recording.sample_rate) == (names, units, 1000)
    np.testing.assert_array_equal(recording.signal.values, VALUES[: 3 if layout == "three rows" else 60])


def with_line(number, line):
    lines = ("time,a,b\n" + TAB).splitlines(keepends=True)
    lines[number - 1] = line
    return "".join(lines)


REFUSED = {
    "gap": (with_line(31, ""), "line 31: a gap"),
    "gap in a short file": ("t,a\n0,5\n0.1,3\n0.3,4\n", "line 4: a gap"),
    "gap without a header": (with_line(31, "").partition("\n")[2], "line 30: a gap"),
    "gap in an index": (
        "fs=10\nn,a\n" + rows("{i},{a}").replace(f"40,{VALUES[40, 0]}\n", ""),
        "line 43: a gap",
    ),
    "repeated time": (with_line(31, "0.028,1,2\n0.029,1,2\n"), "line 31: a repeated value"),
    "two recordings": ("time,a,b\n" + TAB + TAB, "line 62: a jump"),
    "two headers": (("time,a,b\n" + TAB) * 2, "line 62: 'time' interrupts"),
    "NaN": (with_line(55, "0.053,NaN,1\n"), "channel 'a', line 55: the value is NaN"),
    "NaN after empty lines": (with_line(55, "\n\n0.053,1,nan\n"), "channel 'b', line 57"),
    "row of NaN": ("fs=10\na,b\n" + rows("{a},{b}") + "NaN,NaN\n1,2\n", "line 63"),
    "column of NaN": ("t,a,b\n" + rows("{t},{a},nan"), "channel 'b', line 2"),
    "infinity": (with_line(9, "0.007,1,-inf\n"), "line 9: the value is infinite"),
    "empty first cell": (with_line(2, "0,,1\n"), "channel 'a', line 2"),
    "word in the first row": (with_line(2, "0,high,1\n"), "line 2: 'high' is not a number"),
    "overload at the start": (with_line(2, "OVER,1,1\n"), "line 2: the value is NaN or missing"),
    "word in the second row": (with_line(3, "lost,1,1\n"), "line 3: 'lost' is not a number"),
    "missing time": (with_line(20, ",1,1\n"), "channel 'time', line 20"),
    "cut off": ("time,a,b\n" + TAB + "0.06,1.", "channel 'b', line 62"),
    "joined lines": (with_line(55, "0.053,1,20.054,1,2\n"), "line 55: '1' lies outside"),
    "half a column of words": ("t,a,b\n" + TAB.replace(",-", ",minus "), "is not a number"),
    "mixed units in cells": (
        "t,a\n" + rows("{t},{a} V") + "0.06,3 mV\n",
        "line 62: '3 mV' is not in the unit",
    ),
    "spectrum": ("Frequency (Hz),a,b\n" + TAB, "spectrum"),
    "spectrum by its axis unit": ("Horizontal Units,Hz\n" + TAB, "spectrum"),
    "no rate": ("a,b\n" + rows("{a},{b}"), "states no sample rate"),
    "index is no clock": (rows("{i},{a},{b}"), "states no sample rate"),
    "unknown axis": ("angle,a,b\n" + TAB, "states no sample rate"),
    "rate cut at a comma": ("Sample rate: 25,600 Hz\na,b\n" + rows("{a},{b}"), "states no sample rate"),
    "unknown time unit": ("Time (ticks),a,b\n" + TAB, "'ticks' is no unit of time"),
    "epoch milliseconds": ("timestamp,a\n" + rows("1700000000{i:03},{a}"), "too large for seconds"),
    "serial dates": ("time,a\n" + rows("45356.50000{i:03},{a}"), "may count days"),
    "newest first": ("time,a,b\n" + "\n".join(TAB.split()[::-1]), "runs backwards"),
    "one or two columns": ("12,5\n17,25\n11,75\n", "two whole numbers or one"),
    "commas for both": ("t,a\n" + rows("{t:.3f},{a}").replace(".", ","), "semicolons"),
    "thousands or decimals": ("t\ta\n0\t1,234\n1\t987\n2\t2,345\n", "decimals or thousands"),
    "channels in rows": ((",".join(["0.5"] * 200) + "\n") * 3, "one channel a column"),
    "only a header": ("time,a,b\n", "no columns of numbers"),
    "empty": ("", "is empty"),
    "UTF-16 without its mark": (("time,a,b\n" + TAB).encode("utf-16-le"), "UTF-8"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_file_and_the_cause(read, case):
    text, message = REFUSED[case]
    with pytest.raises(InputError, match="bench.csv") as error:
        read(text)
    assert message in str(error.value)


def test_a_single_column_with_decimal_commas(read):
    recording = read(rows("{a:.4f}").replace(".", ","), sample_rate=10)
    np.testing.assert_array_equal(recording.signal.values, VALUES[:, :1])


def test_phase_letters_are_names(read):
    for names in ("A,B", "V,W", "U,V"):
        recording = read(f"Bench 1\n{names}\n" + rows("{a},{b}"), sample_rate=10, channels=[names[-1]])
        np.testing.assert_array_equal(recording.signal.values, VALUES[:, 1:])
        assert recording.signal.units == ""


def test_damage_in_an_unchosen_column_does_not_matter(read):
    recording = read(with_line(30, f"0.028,OVER,{VALUES[28, 1]}\n"), channels=["b"])
    np.testing.assert_array_equal(recording.signal.values, VALUES[:, 1:])


def test_the_decimal_mark_may_first_show_late(read):
    recording = read("a;b\n" + "0;0\n" * 5000 + "1,5;2,25\n", sample_rate=10)
    assert recording.signal.values[-1].tolist() == [1.5, 2.25]


def test_line_numbers_hold_across_blocks(read, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 16384)
    lines = [f"{i / 8},{i % 7}.5\r\n" + "\r\n" * (i % 1000 == 0) for i in range(6000)]
    assert read("t,a\r\n" + "".join(lines)).signal.values[:, 0].tolist() == [i % 7 + 0.5 for i in range(6000)]
    lines[5500] = "687.5,x\r\n"
    with pytest.raises(InputError, match="line 5508: 'x'"):
        read("t,a\r\n" + "".join(lines))


@settings(max_examples=60)
@given(
    seed=st.integers(0, 1000),
    shape=st.tuples(st.integers(5, 120), st.integers(1, 5)),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    form=st.sampled_from(["{!r}", "{:.5f}", "{:+.4E}"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from(["", "Bench 3: motor 7 at 1500 rpm\n\n", "# Date: 2024-01-02\n"]),
    named=st.booleans(),
    rate=st.sampled_from([50, 12000, 25600, 1e6]),
)
def test_any_dialect_gives_what_was_written(
    tmp_path_factory, seed, shape, dialect, form, ending, title, named, rate
):
    separator, mark = dialect
    cells = [
        [form.format(value) for value in row]
        for row in np.random.default_rng(seed).normal(size=shape).tolist()
    ]
    lines = [separator.join([repr(i / rate), *row]).replace(".", mark) for i, row in enumerate(cells)]
    names = [separator.join(["time", *(f"ch{i}" for i in range(shape[1]))])] * named
    path = tmp_path_factory.getbasetemp() / "dialect.txt"
    path.write_bytes((title + "\n".join(names + lines)).replace("\n", ending).encode())
    recording = read_recording(path)
    assert recording.sample_rate == rate
    assert recording.signal.values.tolist() == [list(map(float, row)) for row in cells]


@settings(max_examples=200)
@given(
    layout=st.sampled_from(sorted(LAYOUTS)),
    edits=st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 30), st.text(',;\t "\r\n.-+e09:#(\0é', max_size=4)),
        max_size=4,
    ),
)
def test_a_damaged_table_gives_a_result_or_a_message(tmp_path_factory, layout, edits):
    text = LAYOUTS[layout][0]
    for where, cut, insert in edits:
        at = int(where**2 * len(text))
        text = text[:at] + insert + text[at + cut :]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(text.encode())
    try:
        recording = read_recording(path)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert np.isfinite(recording.signal.values).all() and 0 < recording.sample_rate < np.inf


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_excels_unicode_text(read, encoding):
    recording = read(("\ufefft\ta (°C)\tb (°C)\r\n" + rows("{t}\t{a}\t{b}\r")).encode(encoding))
    assert (recording.signal.channels, recording.signal.units, recording.sample_rate) == (AB, "°C", 1000)
    np.testing.assert_array_equal(recording.signal.values, VALUES)
