"""A dataset as two tables: one with a row for each sample, and one with a row for each run."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from faultflux.errors import InputError
from faultflux.export.names import distinct
from faultflux.export.run_reader import RunReader, StoredRun
from faultflux.export.table_files import GROUP_CELLS, column, is_csv, write_table
from faultflux.store.attributes import plain_attrs

RUNS_AT_ONCE = 1000
_KEYS = ("label", "motor")  # the attributes that every sample carries, after its run's name
_RUN = "/run"  # the key of a run's name, which may clash with no attribute's


class _SampleColumn(NamedTuple):
    """What one column of samples holds. Values in different units never share one."""

    signal: str
    channel: int
    units: str


class DatasetTables:
    """One pass over the attributes finds the columns, since runs may differ in signals and attributes."""

    def __init__(self, runs: RunReader) -> None:
        self._runs = runs
        self._names: dict[_SampleColumn, set[str]] = defaultdict(set)
        self._dtypes: dict[_SampleColumn, np.dtype] = {}
        self._measurable: dict[str, bool] = {}
        self._forms: dict[str, set[tuple[str, int]]] = {key: set() for key in (_RUN, *_KEYS)}
        for run in runs.each("reading"):
            self._survey(run)

    def _survey(self, run: StoredRun) -> None:
        if len({len(signal.array) for signal in run.signals.values()}) > 1:
            raise InputError(
                f"{self._runs.file.filename}: the signals of run '{run.name}' differ in length; "
                "choose those of one length with --signal"
            )
        for name, signal in run.signals.items():
            self._measurable[name] = signal.measurable
            for channel, units in enumerate(signal.channel_units()):
                place = _SampleColumn(name, channel, units)
                self._names[place].add(signal.channels[channel])
                self._dtypes[place] = np.result_type(signal.array.dtype, self._dtypes.get(place, np.float32))
        for key, value in _row(run).items():
            array = np.asarray(value)
            self._forms.setdefault(key, set()).add((array.dtype.kind, array.ndim))

    def write_samples(self, path: Path) -> None:
        keys = [column(key.lstrip("/"), _type(self._forms[key], True)) for key in (_RUN, *_KEYS)]
        fields = [*keys, column("time", pa.float64(), "s"), *map(self._field, self._names)]
        about = {"faultflux": json.dumps(plain_attrs(self._runs.file), default=str)}
        schema = _schema(fields).with_metadata(about)
        pieces = (piece for run in self._runs.each("samples") for piece in self._samples(run, schema))
        write_table(path, schema, pieces)

    def _field(self, place: _SampleColumn) -> pa.Field:
        """Named after its channel, or after its position if the runs give that different names."""
        channel, *others = self._names[place]
        channel = str(place.channel + 1) if others else channel
        return column(
            place.signal if channel == place.signal else f"{place.signal}_{channel}",
            pa.from_numpy_dtype(self._dtypes[place]),
            place.units,
            signal=place.signal,
            channel=channel,
            measurable=json.dumps(self._measurable[place.signal]),
        )

    def _samples(self, run: StoredRun, schema: pa.Schema) -> Iterator[pa.Table]:
        row, size = _row(run), GROUP_CELLS // len(schema) + 1
        keys = [pa.scalar(_cell(row.get(key), kind), kind) for key, kind in zip((_RUN, *_KEYS), schema.types)]
        length = max((len(signal.array) for signal in run.signals.values()), default=0)
        for start in range(0, length, size):
            count, found = min(size, length - start), {}
            for name, signal in run.signals.items():
                block = signal.array[start : start + count].reshape(count, -1)
                for channel, units in enumerate(signal.channel_units()):
                    place = _SampleColumn(name, channel, units)
                    found[place] = block[:, channel].astype(self._dtypes[place])
            columns = [pa.repeat(key, count) for key in keys]
            columns.append(np.arange(start, start + count) / run.attrs["sample_rate"])
            columns += [found[place] if place in found else pa.nulls(count) for place in self._names]
            yield pa.table(columns, schema=schema)

    def write_runs(self, path: Path) -> None:
        schema = _schema(
            [pa.field(key.lstrip("/"), _type(forms, is_csv(path))) for key, forms in self._forms.items()]
        )

        def pieces() -> Iterator[pa.Table]:
            rows = map(_row, self._runs.each("runs"))
            while some := list(itertools.islice(rows, RUNS_AT_ONCE)):
                typed = zip(self._forms, schema.types)
                yield pa.table(
                    [[_cell(row.get(key), kind) for row in some] for key, kind in typed], schema=schema
                )

        write_table(path, schema, pieces())


def _row(run: StoredRun) -> dict[str, Any]:
    row = {_RUN: run.name, **run.attrs, "label": str(run.attrs["label"])}
    for name, signal in run.signals.items():
        row |= {f"/{name}_channels": list(signal.channels), f"/{name}_units": signal.units}
    return row


def _schema(fields: list[pa.Field]) -> pa.Schema:
    return pa.schema(map(pa.Field.with_name, fields, distinct(field.name for field in fields)))


def _type(forms: set[tuple[str, int]], is_flat: bool) -> pa.DataType:
    """The one type for all of an attribute's values, from NumPy's kind and the dimensions of each."""
    kinds, dimensions = {kind for kind, _ in forms}, {count for _, count in forms}
    types = {"U": pa.string(), "b": pa.bool_(), "i": pa.int64(), "if": pa.float64()}
    item = next((kind for letters, kind in types.items() if kinds <= set(letters)), None)
    if item is None or dimensions not in ({0}, {1}) or (is_flat and dimensions == {1}):
        return pa.string()
    return pa.list_(item) if dimensions == {1} else item


def _cell(value: Any, kind: pa.DataType) -> Any:
    if kind == pa.string() and not isinstance(value, str | None):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value
