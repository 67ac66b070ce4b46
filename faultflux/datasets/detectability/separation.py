"""How far two classes lie apart.

Among hundreds of lines one always looks good by luck. So lines are chosen, and weighted, without the motor
on which they are then scored. The arrays of `ClassStatistics` are (held-out fold, operating point, line),
and a row is an excerpt of one run.
"""

import math
from typing import NamedTuple

import numpy as np

_DOUBT = 0.05  # of a line's level: one made-up deviation, so that a few motors that agree do not mislead
_STANDARD_ERRORS = 3  # that a shift must exceed, or it counts as none
_LINES_COMBINED = 12


class ClassStatistics(NamedTuple):
    """A class's rows, and their statistics without each fold in turn."""

    values: np.ndarray  # (rows, lines)
    fold: np.ndarray
    point: np.ndarray
    rows: np.ndarray  # how many
    mean: np.ndarray
    squares: np.ndarray  # the sum of squared deviations
    noise: np.ndarray  # power

    @property
    def scatter(self) -> np.ndarray:
        """A line's standard deviation between motors, noise included."""
        return np.sqrt(self.noise + (self.squares + (_DOUBT * self.mean) ** 2) / np.maximum(self.rows, 1))


class LineShift(NamedTuple):
    """A fault on its best line, in units of a yardstick."""

    ratio: float
    line: int  # the one that most folds chose
    by_row: np.ndarray  # the ratio of each of the fault's rows; NaN where nothing compares


def class_statistics(
    values: np.ndarray, noise: np.ndarray, fold: np.ndarray, point: np.ndarray, shape: tuple
) -> ClassStatistics:
    folds, points = np.ogrid[: shape[0], : shape[1]]
    member = ((fold != folds[..., None]) & (point == points[..., None])).reshape(-1, len(fold)).astype(float)
    count = member.sum(axis=1).reshape(*shape, 1)
    values = values.astype(float)
    mean, square, power = (
        (member @ terms).reshape(*shape, -1) / np.maximum(count, 1) for terms in (values, values**2, noise**2)
    )
    squares = np.maximum(square - mean**2, 0) * count
    return ClassStatistics(
        values, fold, point, count, *(x.astype(np.float32) for x in (mean, squares, power + 1e-30))
    )


def shifts(healthy: ClassStatistics, faulty: ClassStatistics) -> tuple[LineShift, LineShift] | None:
    """The fault's shift over the noise of a line, and over a line's scatter between healthy motors."""
    known = (healthy.rows * faulty.rows > 0)[..., 0]
    if not all(known[rows.fold, rows.point].any() for rows in (healthy, faulty)):
        return None
    noise, scatter = np.sqrt(healthy.noise), healthy.scatter
    change = known[..., None] * (faulty.mean - healthy.mean)

    def judged(chosen_by: np.ndarray, yardstick: np.ndarray) -> LineShift:
        gain = (change / chosen_by).sum(axis=1)
        lines = abs(gain).argmax(axis=1)

        def held_out(rows: ClassStatistics) -> tuple[np.ndarray, np.ndarray]:
            line = lines[rows.fold]
            at = rows.fold, rows.point, line
            scale = np.where(known[at[:2]], np.sign(gain[rows.fold, line]) / yardstick[at], np.nan)
            return scale * (rows.values[np.arange(len(line)), line] - healthy.mean[at]), scale * noise[at]

        (sound, blur), (scores, _) = held_out(healthy), held_out(faulty)
        deviation = math.sqrt(max(np.nanmean(sound**2), np.nanmean(blur**2), 1e-30))
        by_row = (scores - np.nanmean(sound)) / (deviation if yardstick is scatter else 1)
        # The test is on a compressed scale, where a few very large shifts do not cast doubt on the rest.
        low, high, folds = np.arcsinh(sound / deviation), np.arcsinh(scores / deviation), len(known)
        influence = _influence(high, faulty.fold, folds) - _influence(low, healthy.fold, folds)
        least = _STANDARD_ERRORS * math.sqrt(folds * influence.var(ddof=1))
        ratio = max(float(np.nanmean(by_row)), 0.0) if np.nanmean(high) - np.nanmean(low) > least else 0.0
        return LineShift(ratio, int(np.bincount(lines).argmax()), by_row)

    over_scatter = judged(scatter, scatter)
    # The line that moves most may move erratically; what clears the scatter has cleared the noise too.
    candidates = judged(noise, noise), judged(scatter, noise), over_scatter
    return max(candidates, key=lambda found: found.ratio), over_scatter


def _influence(scores: np.ndarray, fold: np.ndarray, folds: int) -> np.ndarray:
    """What each fold adds to the error of the scores' mean."""
    return np.bincount(fold, np.nan_to_num(scores - np.nanmean(scores)), folds) / np.isfinite(scores).sum()


def error_rate(first: ClassStatistics, second: ClassStatistics) -> float | None:
    """The share of rows, half from each class, that Fisher's discriminant on the best lines gets wrong."""
    known = first.rows * second.rows > 0
    count = np.maximum(first.rows + second.rows - 1, 1).astype(np.float32)
    doubt = (_DOUBT / 2 * (abs(first.mean) + abs(second.mean))) ** 2
    noise = (first.noise + second.noise) / 2
    deviation = np.sqrt(noise + (first.squares + second.squares + doubt) / count)
    gap = known * (second.mean - first.mean) / deviation
    lines = np.argsort(-(gap * gap).sum(axis=1))[:, :_LINES_COMBINED]
    gap, deviation, noise, origin = (
        np.take_along_axis(x, lines[:, None], axis=2).astype(float)
        for x in (gap, deviation, noise, first.mean)
    )
    values = np.concatenate([first.values[:, lines], second.values[:, lines]]).swapaxes(0, 1)
    fold, point = np.append(first.fold, second.fold), np.append(first.point, second.point)
    is_second = np.arange(len(fold)) >= len(first.fold)
    residual = (values - origin[:, point]) / deviation[:, point] - is_second[:, None] * gap[:, point]
    is_held_out, usable = fold == np.arange(len(gap))[:, None], known[:, point, 0]
    residual *= usable[..., None]
    trained, tested = usable & ~is_held_out, usable & is_held_out
    if not (tested[:, is_second].any() and tested[:, ~is_second].any()):
        return None
    weights = _discriminant(residual * trained[..., None], trained.sum(axis=1), gap)
    miss = (residual * weights[:, point]).sum(axis=2)  # the classes' means are 1 apart
    spreads = [
        np.sqrt((miss**2 * (trained & side)).sum(axis=1) / side.sum()) for side in (~is_second, is_second)
    ]
    border = ((spreads[0] + 0.01) / (sum(spreads) + 0.02))[:, None]
    wrong = np.where(is_second, 1 + miss <= border, miss > border)
    sides = tested & ~is_second, tested & is_second
    counted = (wrong[sides[0]].mean() + wrong[sides[1]].mean()) / 2
    # A few rows can all be right by luck, so the gap must also be clear of the noise.
    blur = np.sqrt((weights**2 * noise / deviation**2).sum(axis=2) + 1e-30)[:, point]
    low, high = (np.median(((is_second + miss - 0.5) / blur)[side]) for side in sides)
    clear = high - low - 2 * math.sqrt(1 / sides[0].sum() + 1 / sides[1].sum())
    return min(max(float(counted), math.erfc(clear / math.sqrt(8)) / 2), 0.5)


def _discriminant(residual: np.ndarray, rows: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """Weights (fold, point, line) that put the means 1 apart. Correlations count as motors add up."""
    _, points, lines = gap.shape
    doubt = points * lines  # rows' worth; one motor's rows at all the points say little more than one
    covariance = (residual.swapaxes(1, 2) @ residual + doubt * np.eye(lines)) / (rows + doubt)[:, None, None]
    weights = np.linalg.solve(covariance, gap.swapaxes(1, 2)).swapaxes(1, 2)
    return weights / np.maximum((weights * gap).sum(axis=2, keepdims=True), 1e-30)
