"""Windows of measurable signals to named features; docs/fusion.md lists them.

No feature depends on where a window starts. Orders are per revolution, and signed as in the space vector.
Stored models hold weights for exactly these features, so a change gets a name among the `additions`.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import fft

from faultflux.assessment.features import SHAFT, NoveltyRole, Signals, Topic
from faultflux.datasets.clamp_probes import matched
from faultflux.datasets.spectra import space_vector
from faultflux.datasets.windowing import SignalChannels
from faultflux.train.features.bands import LEVEL_GROUPS, TINY, band_features, power
from faultflux.train.features.group import FeatureGroup, real_and_imaginary
from faultflux.train.features.harmonics import HIGHEST, between_orders, harmonic_phases
from faultflux.train.features.order_tracking import (
    fitted,
    phasors,
    smooth_angle,
    track_angle,
    trend,
    unit_phasor,
)

ELECTRICAL = ("voltage", "current")  # the first that is there sets the phase; a voltage is never 0
MOST_POLE_PAIRS = 64
MATCHED_PROBES, HARMONIC_PHASES, RIPPLE_LEVELS = "matched probes", "harmonic phases", "ripple levels alone"
MIXED_POLES = "mixed poles"  # the machines differ in them, so the encoder does not give the supply's angle
_HIGHEST_ORDER = 96  # from the fundamental, unless the pole pairs need more
_LOCKED = (-6, -4, -3, -2, -1, 1, 2, 3, 4, 6)  # harmonics of the supply, counted from the fundamental
_MOST_TRACKED_CHANNELS = 8  # of a signal that is not three-phase
_BATCH_SAMPLES = 1 << 16  # keeps the tables of `phasors` in the processor's cache


@dataclass(frozen=True)
class DriveFeatures:
    """A `FeatureExtractor` for any measurable signals of a drive."""

    parts: tuple[SignalChannels, ...]
    length: int  # samples
    sample_rate: float  # Hz
    top: float  # Hz; nothing above it is used
    pole_pairs: int
    additions: tuple[str, ...] = ()  # by name; models of format 2 have none

    def __call__(self, signals: Signals) -> np.ndarray:
        """(n, features), from the first `length` samples of each window."""
        count, step = len(signals[self.parts[0].signal]), max(1, _BATCH_SAMPLES // self.length)
        rows = []
        for first in range(0, count, step):
            groups = self._groups({name: values[first : first + step] for name, values in signals.items()})
            rows.append(
                np.column_stack(
                    [one.values.reshape(len(one.values), -1) for one in groups if one.values.size]
                )
            )
        return np.concatenate(rows).astype(np.float32)

    @property
    def matches_probes(self) -> bool:
        phases = any(part.signal == "current" and len(part.channels) == 3 for part in self.parts)
        return phases and MATCHED_PROBES in self.additions

    @functools.cached_property
    def names(self) -> list[str]:
        return [name for group in self._outline for name in group.names]

    @functools.cached_property
    def topics(self) -> np.ndarray:
        return np.concatenate([np.broadcast_to(group.topic, len(group.names)) for group in self._outline])

    def lines_of(self, signal: str) -> dict[int, int]:
        """By its column, the order of each line's size in a signal of three phases."""
        first = 0
        for group in self._outline:
            if group.ripple_of == signal:  # the sizes come first
                return dict(enumerate(group.orders, first))
            first += len(group.names)
        return {}

    def columns_of(self, signal: str, topic: Topic) -> np.ndarray:
        own = [group.ripple_of == signal for group in self._outline for _ in group.names]
        return np.flatnonzero(own & (self.topics == topic))

    @functools.cached_property
    def roles(self) -> np.ndarray:
        return np.repeat(
            [group.role for group in self._outline], [len(group.names) for group in self._outline]
        )

    @property
    def fingerprint_columns(self) -> np.ndarray:
        """The columns of supply frequency and fundamental, then of the 5th and 7th harmonics; or none."""
        wanted, point, harmonics, first = (-5 * self.pole_pairs, 7 * self.pole_pairs), [], [], 0
        for group in self._outline:
            if group.operating_point:
                point.append(first)
            harmonics += [first + k for k, order in enumerate(group.orders) if order in wanted]
            first += len(group.names)
        return np.array(point + harmonics if harmonics else [], int)

    @functools.cached_property
    def _outline(self) -> list[FeatureGroup]:
        """The groups of a constant window, for all but their values."""
        probe = {
            part.signal: np.ones((1, len(part.channels), self.length), np.float32) for part in self.parts
        }
        return list(self._groups(probe))

    def _groups(self, signals: Signals) -> Iterator[FeatureGroup]:
        values = {part.signal: signals[part.signal][..., : self.length] for part in self.parts}
        if self.matches_probes:
            yield _probe_evidence(values["current"])
            values["current"] = matched(values["current"], self.sample_rate, self.top)
        vectors = {name: _vector(values[name]) for name in ELECTRICAL if name in values}
        labels = {
            part.signal: [part.signal]
            if len(part.channels) == 1
            else [f"{part.signal} {c}" for c in part.channels]
            for part in self.parts
        }
        angle = smooth_angle(values["angle"][:, 0]) if "angle" in values else None
        if angle is not None:  # what is left of the angle is the shaft's torsional vibration
            values["angle"] = np.angle(unit_phasor(values["angle"] - angle[:, None]))
        if "speed" in values:
            yield FeatureGroup(labels["speed"], abs(values["speed"].mean(axis=-1)))
        others = {name: part for name, part in values.items() if name not in vectors or part.shape[1] != 3}
        for name, part in others.items():
            of_part = labels[name], part, self.sample_rate, self.top / self.sample_rate
            yield from (
                _as_noise(band_features(*of_part, bands=12)) if name in SHAFT else band_features(*of_part)
            )
        if angle is not None or vectors:
            real = {
                label: others[name][:, channel]
                for name in others.keys() - vectors.keys()
                for channel, label in enumerate(labels[name][:_MOST_TRACKED_CHANNELS])
            }
            encoder = None if vectors and MIXED_POLES in self.additions else angle
            yield from self._by_angle(encoder, vectors, dict(sorted(real.items())))

    def _by_angle(
        self, encoder: np.ndarray | None, vectors: Signals, real: Signals
    ) -> Iterator[FeatureGroup]:
        pairs, rate = self.pole_pairs, self.sample_rate
        supply = track_angle(next(iter(vectors.values()))) if encoder is None else pairs * encoder
        # Reverse rotation is mirrored, so that every order keeps its meaning.
        direction = np.where(supply[:, -1:] < supply[:, :1], -1, 1)
        supply = supply * direction
        vectors = {name: np.where(direction < 0, vector.conj(), vector) for name, vector in vectors.items()}
        steps = np.diff(supply) * rate / (2 * np.pi)
        frequency = steps.mean(axis=-1) + 1e-3  # Hz, electrical
        yield FeatureGroup(
            ["supply frequency"], frequency, NoveltyRole.SIZE, operating_point=True, topic=Topic.DUTY
        )
        yield FeatureGroup(["direction"], direction)
        yield FeatureGroup(
            ["acceleration"], (steps[:, -1] - steps[:, 0]) * rate / self.length, topic=Topic.DUTY
        )

        frame = unit_phasor(-supply)
        fundamentals = {name: (vector * frame).mean(axis=-1) + TINY for name, vector in vectors.items()}
        load = "current" if "current" in vectors else "voltage"
        for name, fundamental in fundamentals.items():
            topic = Topic.DUTY if name == load else Topic.OTHER
            yield FeatureGroup(
                [f"{name}: fundamental"],
                abs(fundamental),
                NoveltyRole.SIZE,
                operating_point=name == load,
                topic=topic,
            )
            if encoder is not None:
                yield real_and_imaginary(
                    [f"{name}: fundamental against the encoder"],
                    fundamental[:, None] / abs(fundamental[:, None]),
                    topic=topic,
                )
        if "voltage" in vectors:
            flux = abs(fundamentals["voltage"]) / (2 * np.pi * frequency)
            yield FeatureGroup(["voltage: flux linkage"], flux)
        if len(vectors) > 1:
            lag = np.angle(fundamentals["current"] / fundamentals["voltage"])
            yield real_and_imaginary(["current against voltage"], unit_phasor(lag[:, None]))
            if HARMONIC_PHASES in self.additions:  # the first is the torque for each ampere
                parts, topics = (flux * unit_phasor(-lag))[:, None], (Topic.FLUX, Topic.DUTY)
                yield real_and_imaginary(["voltage over frequency, against the current"], parts, topic=topics)
        if vectors:
            supply = supply + np.angle(next(iter(fundamentals.values())))[:, None]
            frame = unit_phasor(-supply)

        ripples = {name: self._ripple(vector, frame) for name, vector in vectors.items()}
        most = near = _near_orders(pairs)
        if HARMONIC_PHASES in self.additions:
            most = max(near, min(HIGHEST * pairs, _HIGHEST_ORDER))
        offsets = np.arange(-most, most + 1)
        allowed = (abs(offsets) + pairs) * frequency[:, None] / pairs <= self.top
        allowed |= (offsets < 0) & (abs(offsets + pairs) * frequency[:, None] / pairs <= self.top)
        centred = [values - values.mean(axis=-1, keepdims=True) for values in real.values()]
        rows = np.stack([*ripples.values(), *centred], axis=1).astype(np.complex64)
        lines = phasors(rows, supply / pairs, most, allowed).swapaxes(0, 1)
        for (name, ripple), line in zip(ripples.items(), lines):
            groups = list(self._three_phase(name, line, ripple))
            if MATCHED_PROBES in self.additions:
                groups.append(between_orders(name, ripple - fitted(line, supply / pairs), frequency / rate))
            yield from (group._replace(ripple_of=name) for group in groups)
        for name, line in zip(real, lines[len(ripples) :]):
            yield FeatureGroup(
                [f"{name}: order {order}" for order in range(1, near + 1)],
                abs(line[:, most + 1 : most + 1 + near]),
            )

    def _ripple(self, vector: np.ndarray, frame: np.ndarray) -> np.ndarray:
        """A space vector in the fundamental's frame, without the fundamental and what lies above `top`."""
        rest = vector - trend(vector * frame, 1) * frame.conj()
        kept = abs(fft.fftfreq(self.length, 1 / self.sample_rate)) <= self.top
        return fft.ifft(fft.fft(rest) * kept) * frame

    def _three_phase(self, name: str, line: np.ndarray, ripple: np.ndarray) -> Iterator[FeatureGroup]:
        pairs, most = self.pole_pairs, line.shape[1] // 2
        offsets = np.r_[-most:0, 1 : most + 1]
        orders = (pairs + offsets).tolist()
        topics = np.where(offsets % (6 * pairs), Topic.LINE, Topic.HARMONIC).tolist()
        yield FeatureGroup(
            [f"{name}: order {order}" for order in orders],
            abs(line[:, most + offsets]),
            orders=orders,
            topic=topics,
        )
        if HARMONIC_PHASES in self.additions:
            yield from harmonic_phases(name, line, pairs)
        near = _near_orders(pairs)
        line, most = line[:, most - near : most + near + 1], near
        # A fault's position turns the two sidebands opposite ways, so their product does not depend on it.
        upper, lower = line[:, most + 1 :], line[:, most - 1 :: -1]
        sidebands = [f"{name}: orders {pairs - offset} and {pairs + offset}" for offset in range(1, most + 1)]
        yield from _as_noise(
            [real_and_imaginary(sidebands, upper * lower / (power(upper) + power(lower) + TINY))]
        )
        locked = np.array([pairs * harmonic for harmonic in _LOCKED if abs(pairs * harmonic) <= most])
        harmonics = real_and_imaginary(
            [f"{name}: order {pairs + offset}" for offset in locked], line[:, most + locked]
        )
        topics = np.where(locked % (6 * pairs), Topic.OTHER, Topic.PHASOR).repeat(2).tolist()
        yield harmonics._replace(orders=np.repeat(pairs + locked, 2).tolist(), topic=topics)
        axes = [f"{name} along the fundamental", f"{name} across the fundamental"]
        along = np.stack([ripple.real, ripple.imag], axis=1)
        groups = band_features(axes, along, self.sample_rate, self.top / self.sample_rate, bands=20)
        yield from _as_noise(
            itertools.islice(groups, LEVEL_GROUPS if RIPPLE_LEVELS in self.additions else None)
        )


def _near_orders(pairs: int) -> int:
    """On either side of the fundamental, those that have every kind of feature."""
    return max(2 * pairs + 2, int(np.clip(8 * pairs, 16, 48)))


def _probe_evidence(currents: np.ndarray) -> FeatureGroup:
    """The phases' sum shows how they were measured. It is 0 with two probes, which cannot be matched."""
    total, size = currents.sum(axis=1), currents.std(axis=-1).mean(axis=1) + TINY
    shares = np.column_stack([total.std(axis=-1), np.diff(total, 2).std(axis=-1)]) / size[:, None]
    names = ["current: sum of the phases", "current: noise in that sum"]
    return FeatureGroup(names, np.log1p(1e3 * shares), NoveltyRole.NOISE, topic=Topic.DUTY)


def _vector(phases: np.ndarray) -> np.ndarray:
    """The space vector of three phases, or else the analytic signal of the first channel."""
    if phases.shape[1] == 3:
        return space_vector(phases.swapaxes(1, 2))[:, 0]
    spectrum = fft.rfft(phases[:, 0] - phases[:, 0].mean(axis=-1, keepdims=True))
    return 2 * fft.ifft(spectrum, phases.shape[-1])


def _as_noise(groups: Iterable[FeatureGroup]) -> Iterator[FeatureGroup]:
    return (group._replace(role=NoveltyRole.NOISE) for group in groups)


def count_pole_pairs(signals: Signals) -> int:
    """Electrical turns in a turn of the encoder, or 1 where either is missing."""
    electrical = [signals[name] for name in ELECTRICAL if name in signals]
    if "angle" not in signals or not electrical:
        return 1
    angles = track_angle(_vector(electrical[0])), smooth_angle(signals["angle"][:, 0])
    supply, shaft = (abs(angle[:, -1] - angle[:, 0]) for angle in angles)
    return int(np.clip(np.rint(np.median(supply / (shaft + 1e-6))), 1, MOST_POLE_PAIRS))
