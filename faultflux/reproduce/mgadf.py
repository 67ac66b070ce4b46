"""The MGADF paper's comparisons on any dataset of three channels, under its split and under an honest one."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from faultflux.argument_types import checked_arguments
from faultflux.reproduce.mgadf_comparisons import Comparisons, encoder_times
from faultflux.reproduce.mgadf_figures import draw_figures
from faultflux.reproduce.mgadf_tables import tables
from faultflux.reproduce.mgadf_windows import spread_windows
from faultflux.reproduce.write_up import claim_folder, write_text
from faultflux.train.options import require_whole

STUDY = "mgadf"
_LONGER = 6  # one motor's runs over the fleet's, so that the paper's 3,600 windows do not overlap
MOST_WINDOWS = 10_000  # the textures of all windows are in memory at once


@checked_arguments
def reproduce(
    data: str | Path | None,
    output: str | Path,
    *,
    signal: str | None = None,
    channels: Sequence[str | int] | None = None,
    windows: int = 3600,
    seeds: int = 3,
    epochs: int = 8,
    progress: bool = False,
) -> dict[str, Any]:
    """Repeat the comparisons of the MGADF paper, and write their tables and figures.

    The paper is "Fault Diagnosis of PMSMs Based on Image Features of Multi-Sensor Fusion". Each comparison
    runs under its split of shuffled windows, and under a split that holds out whole motors or runs.

    Parameters
    ----------
    data : str, Path or None
        A dataset with a signal of three channels. None first simulates the built-in study ``mgadf`` into
        `output`, and one of its motors for the paper's own protocol.
    output : str or Path
        A folder that is new, empty, or left by the same experiment.
    signal : str, optional
        By default vibration, or else current.
    channels : sequence of str, optional
        The three that become red, green and blue, by name or by position from 1.
    windows : int
        About how many evenly spaced windows to use, from 20 to 10,000.
    seeds : int
        How often each split is drawn.
    epochs : int
        Of the CNN, which is left out at 0 or without torch.
    progress : bool
        Show a progress bar on standard error.

    Returns
    -------
    dict
        The content of ``results.json``. Its ``["scores"][comparison][row][split]`` lists the scores of each
        seed, as fractions. ``["one_motor"]`` has the same for that motor.
    """
    require_whole("windows", windows, 20, MOST_WINDOWS)
    require_whole("seeds", seeds, 1, 100)
    require_whole("epochs", epochs, 0)
    one_motor = None
    if data is None:
        data, alone = _simulate(Path(output), progress)
        one_motor = Comparisons(spread_windows(alone, windows, signal, channels), seeds, epochs, ["window"])
    comparisons = Comparisons(spread_windows(data, windows, signal, channels), seeds, epochs)
    if one_motor is None:
        status = Path(data).stat()
        file = [status.st_size, status.st_mtime]
        claim_folder(Path(output), comparisons.setting() | {"paper": "mgadf", "file": file})
    comparisons.run(progress)
    if one_motor:
        one_motor.run(progress)
    return _write_up(Path(output), comparisons, one_motor)


def _simulate(folder: Path, progress: bool) -> tuple[Path, Path]:
    """The fleet; and its first motor alone, as the paper had one."""
    from faultflux.generate import generate  # loads the field solver, which measured data does not need
    from faultflux.studies import load_study

    study = load_study(STUDY)
    alone = load_study(study, motors=1, duration=study.keys.duration * _LONGER)
    claim_folder(folder, {"paper": "mgadf", "study": study.resolved()})
    fleet = generate(study, folder / "data.h5", progress=progress)
    return fleet.path, generate(alone, folder / "one-motor.h5", progress=progress).path


def _write_up(folder: Path, comparisons: Comparisons, one_motor: Comparisons | None) -> dict[str, Any]:
    """Write results.json, the figures and README.md. Return what the first holds."""
    measured = {"scores": comparisons.scores, "milliseconds_an_image": encoder_times(comparisons.signals)}
    if one_motor:
        measured["one_motor"] = one_motor.setting() | {"scores": one_motor.scores}
    text = json.dumps(comparisons.setting() | measured)
    write_text(folder / "results.json", text)
    draw_figures(folder, comparisons)
    results = json.loads(text)
    pictures = [f"![{path.stem}]({path.name})" for path in sorted(folder.glob("*.png"))]
    write_text(folder / "README.md", "\n\n".join([tables(results), "## Figures", *pictures]))
    return results
