"""Whatever our own parsers are given, they soon return a result or raise a clear `InputError`.

For a long search, set FAULTFLUX_FUZZ to the number of examples for each parser.
"""

import copy
import json
import math
import os
import re
import time
import tomllib
import warnings

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from faultflux.config import builtin_names, builtin_text
from faultflux.datasets import read_recording
from faultflux.errors import InputError
from faultflux.faults import KINDS, parse_fault
from faultflux.faults.attributes import fault_attributes
from faultflux.fem import load_machine
from faultflux.importing.labels import Labels
from faultflux.importing.readers import tables
from faultflux.simulation.static_field import StaticCase
from faultflux.studies import load_study
from faultflux.studies.classes import faults_of
from faultflux.studies.fleet import draw_motor

fuzz = settings(
    max_examples=int(os.environ.get("FAULTFLUX_FUZZ", 60)), suppress_health_check=list(HealthCheck)
)

PATIENCE = 3  # s of CPU, with the first imports
PYTHON_SPEAKS = re.compile(
    "math domain|convert|unpack|invalid literal|codec|recursion|operands|empty sequence|zero-size|"
    "inhomogeneous|Exceeds the limit|null byte|Item 1|high - low"
)
STUDY = tomllib.loads(builtin_text("default")) | tomllib.loads("""
variation = { magnet_scatter = 0.01, fault_position = true }
sensors = { bits = [12], noise = 0.01 }
solver = { mesh_size = 1 }
vibration = { sensors = [{ name = "top", angle = 90 }], sensor_band = [1, 5000] }
operation = { speed = [1, { ramp = [1, 2] }, { min = 1, max = 2 }], load = { min = 1, max = 2, count = 2 } }
[classes]
a = [{ demagnetization = [0.1, 0.2], poles = [1, 2], part = { min = 0.5, max = 1 }, magnet = 1 }]
b = [{ static_eccentricity = 0.1, angle = { min = 0, max = 9 } }, { dynamic_eccentricity = 0.1, onset = 0.5 }]
c = [{ shorted_turns = { min = 1, max = 3, count = 3 }, coil = { min = 1, max = 2 }, phase = ["a", "b"] }]
""")
FAULT_KEYS = sorted({key for kind in KINDS.values() for key in kind.model_fields})
KEYS = st.sampled_from([*FAULT_KEYS, "min", "max", "count", "ramp", "steps", "adjacent", "MIN", "", "é"])
NUMBERS = st.one_of(
    st.sampled_from([0, 1, 2, 3, -1, 0.1, 0.5, 1.5, 5e-324, 1e-9, 1e9, 1.7e308, -1.7e308, 2**63, 10**400]),
    st.sampled_from([math.nan, math.inf]),
    st.integers(0, 150),
)
VALUES = st.recursive(
    NUMBERS | st.sampled_from([True, "", "a", "none", "Typical", ".", "\0", "x" * 5000, "1"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)
SCRAPS = [*',;\t |"\r\n\0.-+:=#([{}])e09', "\n\n", "nan", "inf", "1e999", "1e-320", "9" * 400, "²", "٣", "µs"]
SCRAPS += ["\ufeff", "time", "Total", "12:00:00", "Sample Rate: 0", "Units", "X_Value", "Channels", " Hz", ""]
TABLES = [
    head + "".join(row.format(i=i, t=i / 100, x=math.sin(i)) + "\n" for i in range(count))
    for count in (3, 40)
    for head, row in [
        ("time,a (g),b\n", "{t},{x:.3f},{x:.1f}"),
        ("", "{t} {x:.3e}"),
        ("Sample Rate;100\nVertical Units;V\n\nn;x\n;V\n", "{i};{i},5"),
        ("stamp\tx\tnote\n", '2024-01-01 10:00:{i:02d}\t{x:.2f}\t"ok"'),
        ("x\n", "{x:.2f} V"),
        (
            "LabVIEW Measurement\t\nSeparator\tTab\nMulti_Headings\tYes\nX_Columns\tOne\n\nChannels\t1\n"
            "Samples\t3\nX0\t0\nDelta_X\t0.01\nX_Value\ta\tComment\n",
            "{t}\t{x:.3f}",
        ),
    ]
]


def outcome(parse, *arguments, **options):
    """The result, or None after a refusal."""
    started = time.process_time()
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            return parse(*arguments, **options)
    except InputError as error:
        assert 10 < len(str(error)) < 2000 and not PYTHON_SPEAKS.search(str(error))
        return None
    finally:
        assert time.process_time() - started < PATIENCE


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@st.composite
def edited_tables(draw, originals):
    table = copy.deepcopy(draw(st.sampled_from(originals)))
    for _ in range(draw(st.integers(1, 3))):
        node, key = draw(st.sampled_from(list(places(table)) or [({0: 0}, 0)]))
        edit = draw(st.sampled_from(["scale", "scale", "number", "replace", "add", "delete"]))
        if edit == "scale" and type(node[key]) in (int, float) and abs(node[key]) < 1e9:
            node[key] = type(node[key])(node[key] * draw(st.sampled_from([0.01, 0.5, 0.9, 1.1, 2, 4, 1000])))
        elif edit == "delete":
            del node[key]
        else:
            key = draw(KEYS) if edit == "add" and isinstance(node, dict) else key
            node[key] = draw(NUMBERS if edit == "number" else VALUES)
    return table


@st.composite
def edited_texts(draw, texts):
    text = draw(st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        stop = start + draw(st.sampled_from([0, 0, 1, 1, 4, 30, len(text)]))
        scrap = draw(st.sampled_from([*SCRAPS, 2 * text[start:stop]]))
        everywhere = stop == start + 1 and draw(st.booleans())
        text = text.replace(text[start:stop], scrap[:8]) if everywhere else text[:start] + scrap + text[stop:]
    return text


def edited_files(texts):
    encodings = st.sampled_from(["utf-8"] * 6 + ["cp1252", "utf-16", "utf-16-le"])
    return st.builds(str.encode, edited_texts(texts), encodings, st.just("replace"))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "input.txt"

    def saved(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


def first_draws(source):
    study = load_study(source)
    json.dumps(study.resolved(), allow_nan=False)
    drawn = [point.speed.mean + point.load.mean for point in draw_motor(study, 0).points]
    for variant in study.variants[:20]:
        faults = faults_of(variant, study.machine, study.keys.seed, 0, True)
        drawn += fault_attributes(study.machine, faults, variant.graded).values()
    assert all(math.isfinite(value) for value in drawn if isinstance(value, float))


@fuzz
@given(edited_tables([STUDY, {key: STUDY[key] for key in ("operation", "classes")}]))
def test_studies(table):
    outcome(first_draws, table)


@fuzz
@given(edited_tables([tomllib.loads(builtin_text(name)) for name in builtin_names("machines")]))
def test_machines(table):
    outcome(load_machine, table)


@fuzz
@given(edited_files([builtin_text("default"), builtin_text("severity-sweep")]))
def test_toml_files(saved, content):
    outcome(first_draws, saved(content))


@fuzz
@given(
    edited_texts(["demagnetization=0.25, poles={adjacent=2}", "{turn_short=0.1, phase='a', coil=1}"])
    | edited_tables(sum(STUDY["classes"].values(), [{"shorted_turns": 1, "resistance": 1, "leakage": 0}]))
)
def test_faults(fault):
    if parsed := outcome(parse_fault, fault):
        assert parse_fault(parsed.model_dump(exclude_none=True)) == parsed
        outcome(StaticCase, "ipm-9s8p", [0, 0, 0, 0], [parsed], 0.0)


@fuzz
@given(
    edited_files(["angle,ia,ib,ic\n0,1,2,-3\n1.5,0,0,0\n", "Run\nAngle (deg);ia;ib;ic\n;A;A;A\n1,5;1;2;3\n"])
)
def test_points(saved, content):
    if case := outcome(StaticCase, "ipm-9s8p", saved(content), [], 0.0):
        assert case.rows.shape[1] == 4 and np.isfinite(case.rows).all()


@fuzz
@given(edited_files(["file,label,motor,sample_rate,load\na.csv,ok,1,100,2.5\nb/a.csv,worn,2,1 kHz,007\n"]))
def test_labels(saved, content):
    path = saved(content)
    if entry := outcome(lambda: Labels(path).entry_for(path.parent / "a.csv")):
        assert entry.attrs["label"] and 0 < entry.attrs.get("sample_rate", 1) < math.inf


@fuzz
@given(edited_files(TABLES), st.sampled_from([None, 100]), st.sampled_from([None, None, ["1"], ["²"]]))
def test_text_recordings(saved, content, rate, channels):
    if recording := outcome(read_recording, saved(content), sample_rate=rate, channels=channels):
        values = recording.signal.values
        assert np.isfinite(values).all() and values.shape[1] == len(recording.signal.channels) > 0
        assert len(values) > 1 and 0 < recording.sample_rate < math.inf


VAST = "{ min = 0, max = 0.5, count = 100000 }"
WIDE = "{ min = -1.7e308, max = 1.7e308 }"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "a." * 400_000 + "a = 1", "nested too deeply"),
        (lambda: "seed = " + "[" * 400_000, "nested too deeply"),
        (lambda: "#" * 1_000_001, "larger than the limit"),
        (lambda: f"operation.speed = [{f'{VAST},' * 20_000}]", "limit of 100,000 values"),
        (lambda: "operation.speed = [{ ramp = [1e308, 1.7e308] }]", "ramp.1: input should be less"),
        (lambda: f"classes.x = {{ demagnetization = {VAST}, part = {VAST} }}", "limit is 100,000"),
        (lambda: f"classes.x = {{ turn_short = {VAST} }}", "limit is 2,000,000"),
        (lambda: f"motors = 1\nclasses.x = {{ turn_short = {VAST} }}", "turn_short: input should be less"),
        (lambda: f"classes.x = {{ static_eccentricity = 0.1, angle = {WIDE} }}", "angle: min and max are"),
        (lambda: "classes.x = { shorted_turns = { min = 1.5, max = 1.7 } }", "whole numbers"),
        (lambda: f"machine = '{'x' * 5000}'", "neither a file"),
        (lambda: "seed = 1\n# 5 N·m".encode("cp1252"), "line 2 is not UTF-8"),
    ],
)
def test_a_study_past_a_limit_is_refused_at_once(saved, make, cause):
    path, started = saved(make()), time.process_time()
    with pytest.raises(InputError, match=cause):
        load_study(path)
    assert time.process_time() - started < PATIENCE


def test_too_many_points_are_refused_before_the_rest_is_read(saved):
    path = saved(b"angle,ia,ib,ic\n" + b"0,0,0,0\n" * 2_000_000 + b"not UTF-8: \xff")
    assert outcome(StaticCase, "ipm-9s8p", path, [], 0.0) is None
    with pytest.raises(InputError, match="input.txt: has more than the limit of 1,000,000 rows"):
        StaticCase("ipm-9s8p", path, [], 0.0)


@pytest.mark.parametrize("name", ["points.csv", "points.xlsx"])
def test_the_row_limit_is_exact_and_no_number_is_read_past_it(tmp_path, monkeypatch, name):
    monkeypatch.setattr(tables, "MOST_ROWS", 3)
    monkeypatch.setattr(tables, "LAST_LINE", 10)

    def read(rows):
        lines, workbook = [["angle"], *rows], openpyxl.Workbook()
        (tmp_path / "points.csv").write_text("".join(f"{cell}\n" for (cell,) in lines))
        for line in lines:
            workbook.active.append(line)
        workbook.save(tmp_path / "points.xlsx")
        return tables.read_numbers(tmp_path / name, {"angle": ["deg"]})

    assert read([["deg"], [1], [2], [3], *[[""]] * 20]) == [[1], [2], [3]]
    for count in (4, 20):
        with pytest.raises(InputError, match="more than the limit"):
            read([["no number"]] * count)


def test_a_study_and_points_may_be_utf16_as_powershell_writes_them(saved):
    assert load_study(saved("seed = 5\r\n".encode("utf-16"))).keys.seed == 5
    points = saved("angle\tia\tib\tic\r\n1\t2\t3\t4\r\n".encode("utf-16"))
    assert StaticCase("ipm-9s8p", points, [], 0.0).rows.tolist() == [[1, 2, 3, 4]]
