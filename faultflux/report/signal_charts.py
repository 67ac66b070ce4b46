"""The waveforms, spectra and images of a dataset's example runs."""

import io
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.image import imsave

from faultflux.datasets.spectra import (
    is_three_phase,
    order_spectrum,
    short_spectra,
    space_vector,
    whole_turns,
)
from faultflux.report.charts import GRAY, RED, Axis, Chart, Panel, Series, draw_charts, linear_axis, log_axis
from faultflux.report.example_runs import FIRST_SIGNALS
from faultflux.store.dataset import Run, Signal, profile_values
from faultflux.train.registry import get_encoder

if TYPE_CHECKING:
    from faultflux.fem.machines.parameters import Machine

_MOST_CHANNELS = 3
_SEGMENT = 1024  # samples, of a spectrum in Hz
_IMAGES = {
    "autocorrelation": "Autocorrelation image of the first phase's current",
    "mgadf": "MGADF of the first three vibration channels as red, green and blue",
    "gadf": "Gramian angular difference field of the first vibration channel",
}


class ChartGroup(NamedTuple):
    """The same view of each class, on the same axes."""

    title: str
    charts: list[Chart]


def _having(runs: Sequence[Run], name: str, samples: int = 2) -> list[Run]:
    return [run for run in runs if name in run.signals and len(run.signals[name].values) >= samples]


def _quantity(name: str, signal: Signal) -> str:
    return f"{name} ({signal.units})" if signal.units else name


def waveforms(runs: Sequence[Run]) -> Iterator[ChartGroup]:
    """One revolution, or 512 samples where the speed is unknown."""
    for name in dict.fromkeys(name for run in runs for name in run.signals if name != "angle"):
        if not (shown := _having(runs, name)):
            continue
        first = shown[0]
        speed = abs(first.attrs["speed"]) if profile_values(first.attrs, "speed") else 0
        seconds = 60 / speed if speed else 512 / first.attrs["sample_rate"]
        curves = [_in_time(run.signals[name], run.attrs["sample_rate"], seconds) for run in shown]
        x = linear_axis("time (ms)", (curve.x for each in curves for curve in each), margin=0)
        y = linear_axis(_quantity(name, first.signals[name]), (curve.y for each in curves for curve in each))
        title = name if first.signals[name].measurable else f"{name} (ground truth)"
        panels = [Panel(run.attrs["label"], each) for run, each in zip(shown, curves)]
        yield ChartGroup(title, draw_charts(x, y, panels))


def _in_time(signal: Signal, rate: float, seconds: float) -> list[Series]:
    values = signal.values[: max(2, round(seconds * rate)), :_MOST_CHANNELS]
    names = signal.channels if values.shape[1] > 1 else [""]
    return [
        Series(1e3 * np.arange(len(values)) / rate, column, name) for column, name in zip(values.T, names)
    ]


def order_spectra(runs: Sequence[Run], healthy: str | None, machine: Machine) -> Iterator[ChartGroup]:
    """Each class in colour behind the healthy one, with the lines that theory gives its fault."""
    from faultflux.report.fault_lines import terminal_orders, vibration_orders

    turns = {
        run.name: found
        for run in _having(runs, "angle")
        if (found := whole_turns(run.signals["angle"].values))
    }
    for name in FIRST_SIGNALS:
        if not (shown := [run for run in _having(runs, name) if run.name in turns]):
            continue
        signal = shown[0].signals[name]
        signed = is_three_phase(name, signal.values)
        wanted = machine.stator.slots + (4 if signed else 12) * machine.pole_pairs  # past the slot harmonics
        highest = min(wanted, *(turns[run.name].highest_order for run in shown))
        orders, amplitudes, marks = np.arange(-highest if signed else 1, highest + 1), [], []
        for run in shown:
            values, own = run.signals[name].values, turns[run.name]
            spectrum = order_spectrum(space_vector(values) if signed else values[:, :_MOST_CHANNELS], own)
            amplitudes.append(abs(spectrum[:, own.revolutions * orders]))
            lines = (terminal_orders if signed else vibration_orders)(machine, run.attrs, highest)
            marks.append([(order, f"order {order}") for order in lines])
        x = Axis("order of the rotation", -highest - 1 if signed else 0, highest + 1, whole=True)
        for column, channel in enumerate(["space vector"] if signed else signal.channels[:_MOST_CHANNELS]):
            curves = [Series(orders, amplitude[column], kind="stems") for amplitude in amplitudes]
            yield _against_healthy(
                f"{name}, {channel}", _quantity(name, signal), x, shown, curves, healthy, marks
            )


def frequency_spectra(runs: Sequence[Run], healthy: str | None) -> Iterator[ChartGroup]:
    for name in FIRST_SIGNALS:
        if not (shown := _having(runs, name, 16)):
            continue
        signal, spectra = shown[0].signals[name], []
        for run in shown:
            values = run.signals[name].values[:, :_MOST_CHANNELS]
            length = min(_SEGMENT, len(values) // 2)
            hertz = np.fft.rfftfreq(length, 1 / run.attrs["sample_rate"])
            spectra.append((hertz[1:], short_spectra(values, length).mean(axis=0)[:, 1:]))
        x = Axis("frequency (Hz)", 0, max(hertz[-1] for hertz, _ in spectra))
        for column, channel in enumerate(signal.channels[:_MOST_CHANNELS]):
            curves = [Series(hertz, rows[column]) for hertz, rows in spectra]
            yield _against_healthy(
                f"{name}, {channel}", _quantity(name, signal), x, shown, curves, healthy, [()] * len(shown)
            )


def _against_healthy(
    title: str,
    quantity: str,
    x: Axis,
    runs: list[Run],
    curves: list[Series],
    healthy: str | None,
    marks: list,
) -> ChartGroup:
    y, panels = log_axis(quantity, (curve.y for curve in curves)), []
    is_known = runs[0].attrs["label"] == healthy
    sound = [curves[0]._replace(name=str(healthy), colour=GRAY)] if is_known else []
    for place, (run, curve, lines) in enumerate(zip(runs, curves, marks)):
        label = run.attrs["label"]
        own = [] if is_known and not place else [curve._replace(name=label, colour=RED)]
        panels.append(Panel(label, own + sound, lines))
    return ChartGroup(title, draw_charts(x, y, panels))


def images(runs: Sequence[Run]) -> Iterator[tuple[str, list[tuple[str, bytes]]]]:
    """What the papers' models see of each class's first window, as PNG files."""
    fused = all(len(run.signals["vibration"].channels) >= 3 for run in _having(runs, "vibration"))
    for name, kind in (("vibration", "mgadf" if fused else "gadf"), ("current", "autocorrelation")):
        if not _having(runs, name):
            continue
        encoder, pictures = get_encoder(kind), []
        for run in _having(runs, name, encoder.window):
            window = run.signals[name].values[: encoder.window, : encoder.channels].T[None]
            shades = np.interp(encoder.encode(np.ascontiguousarray(window))[0], encoder.span, (0, 1))
            imsave(picture := io.BytesIO(), np.dstack(list(shades) * (3 // len(shades))), format="png")
            pictures.append((run.attrs["label"], picture.getvalue()))
        if pictures:
            yield f"{_IMAGES[kind]}, from {encoder.window} samples", pictures
