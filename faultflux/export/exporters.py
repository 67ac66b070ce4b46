"""The four kinds of export. Each loads only the libraries that it needs."""

import importlib.util
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import h5py

from faultflux.argument_types import checked_arguments, checked_except, checked_value
from faultflux.errors import InputError
from faultflux.export.image_folder import folder_written_whole, refuse_existing_folder
from faultflux.files import refuse_existing, refuse_input, written_new
from faultflux.store.dataset import open_dataset

SUFFIXES = (".mat", ".parquet", ".csv")
CURRENT_STEP = 2.5  # of a study's map; a controller is tuned on this lattice, so the two share their solves


class Exported(NamedTuple):
    """What an export wrote.

    Attributes
    ----------
    paths : tuple of Path
        The files, or the folder of images.
    summary : str
        What they hold, in words.
    """

    paths: tuple[Path, ...]
    summary: str


@checked_arguments
def export(source: str | Path, output: str | Path, **options: Any) -> Exported:
    """Export a dataset, a model or a machine's flux map, in the form that the name of `output` asks for.

    Parameters
    ----------
    source : str or Path
        A dataset, a model's folder, a machine's TOML file, or the name of a built-in machine.
    output : str or Path
        A .mat, .parquet or .csv file. For a dataset's images, a name that has no suffix or ends in a slash.
        For a model, an .onnx file.
    **options
        Those of `export_dataset`, `export_images`, `export_model` or `export_flux_map`, whichever applies.

    Returns
    -------
    Exported
    """
    job: Callable[..., Exported] = export_dataset
    suffix, what = Path(output).suffix.lower(), "a dataset's samples"
    if suffix == ".onnx" or (Path(source) / "model.json").exists():
        job, what = export_model, "a model"
        options.pop("progress", None)  # it has no steps to count
    elif Path(source).suffix.lower() not in (".h5", ".hdf5") and not h5py.is_hdf5(source):
        job, what = export_flux_map, "a machine's flux map"
    elif str(output).endswith(("/", "\\")) or not re.fullmatch(r"\.[a-z]\w*", suffix):
        job, what = export_images, "a folder of images"
    if unknown := sorted(options.keys() - inspect.signature(job).parameters.keys()):
        raise InputError(f"--{unknown[0].replace('_', '-')}: does not apply to {what}")
    return job(source, output, **options)


def _checked_file(output: str | Path, inputs: Sequence[Path], force: bool) -> Path:
    path = Path(output)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"{path}: name a .mat, .parquet or .csv file, or for a dataset's images a folder that ends in /"
        )
    refuse_input(path, inputs)
    refuse_existing(path, force)
    return path


@checked_arguments
def export_dataset(
    data: str | Path,
    output: str | Path,
    *,
    signal: str | Sequence[str] = (),
    force: bool = False,
    progress: bool = False,
) -> Exported:
    """Write a dataset's samples and attributes to a MAT, Parquet or CSV file.

    Parameters
    ----------
    data : str or Path
        The dataset.
    output : str or Path
        Its suffix sets the format. Beside NAME.parquet or NAME.csv, a second table NAME.runs.parquet or
        NAME.runs.csv holds the runs' attributes.
    signal : str or sequence of str
        By default, all, ground truth included.
    force : bool
        Replace an earlier export.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Exported
    """
    from faultflux.export.run_reader import RunReader

    path = _checked_file(output, [Path(data)], force)
    with open_dataset(data) as file:
        runs = RunReader(file, [signal] if isinstance(signal, str) else signal, progress)
        summary = f"{len(runs.names)} run{'s' * (len(runs.names) != 1)}"
        if path.suffix.lower() == ".mat":
            from faultflux.export.dataset_mat import write_runs

            with written_new(path, force) as draft:
                write_runs(draft, runs)
            return Exported((path,), summary)

        from faultflux.export.dataset_tables import DatasetTables

        beside = _checked_file(path.with_suffix(f".runs{path.suffix}"), [Path(data)], force)
        tables = DatasetTables(runs)
        with written_new(path, force) as samples, written_new(beside, force) as attributes:
            tables.write_runs(attributes)
            tables.write_samples(samples)
    return Exported((path, beside), summary)


@checked_arguments
def export_images(
    data: str | Path,
    output: str | Path,
    *,
    encoder: str = "autocorrelation",
    signal: str | Sequence[str] | None = None,
    channels: Sequence[str | int] | None = None,
    window: int | None = None,
    hop: int | None = None,
    split: str | None = None,
    hold_out: Mapping[str, Any] | None = None,
    seed: int = 0,
    size: int | None = None,
    jobs: int | None = None,
    force: bool = False,
    progress: bool = False,
) -> Exported:
    """Write a PNG file for each window and channel, in folders by split and class.

    With the options of a training, each motor or recording goes to the same set as in that training.

    Parameters
    ----------
    data : str or Path
        The dataset.
    output : str or Path
        The folder to write.
    encoder : str
        How a window becomes an image, such as "autocorrelation", "swt" or "mgadf".
    signal : str or sequence of str, optional
        By default, the one that the encoder was made for.
    channels : sequence of str, optional
        Names, or positions from 1. By default, all.
    window : int, optional
        The samples in a window, up to 4,096. By default, the encoder's own.
    hop : int, optional
        The samples from one window's start to the next. By default, windows do not overlap.
    split, hold_out, seed
        The `by`, `hold_out` and `seed` of `split_windows`.
    size : int, optional
        Scale each image to a square of so many pixels.
    jobs : int, optional
        How many threads to use. By default, one for each core.
    force : bool
        Replace an earlier export.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Exported
    """
    from faultflux.datasets.splits import split_windows
    from faultflux.datasets.windows import load_windows
    from faultflux.export import images
    from faultflux.train.registry import get_encoder

    encoding, most = get_encoder(encoder), images.LONGEST_WINDOW
    length = encoding.window if window is None else window
    limits = {"window": (length, 2, most), "size": (size, 1, most), "jobs": (jobs, 1, 1024)}
    for key, (value, low, high) in limits.items():
        if value is not None and not low <= value <= high:
            raise InputError(f"{key}: must be from {low} to {high}, not {value}")
    refuse_existing_folder(Path(output), force)
    windows = load_windows(data, length, length if hop is None else hop, signal, channels, encoding.signal)
    writer = images.ImageWriter(split_windows(windows, split, hold_out, seed), encoder, size, seed)
    with folder_written_whole(Path(output), force) as draft:
        writer.write(draft, jobs or -1, progress)
    return Exported((Path(output),), f"{writer.count} images; the test set is {writer.split.description}")


@checked_except("model")  # whose type would load what trains
def export_model(model: Any, output: str | Path, *, force: bool = False) -> Exported:
    """Write a network and its encoder as one ONNX graph, and check it with onnxruntime.

    Its input ``windows`` is float32 of (n, channels, length), at the model's rate and in its units. Its
    output ``probabilities`` is (n, classes), as ``predict_proba`` gives them.

    Parameters
    ----------
    model : str, Path or TrainedModel
        A network that `train` made.
    output : str or Path
        A name that ends in .onnx.
    force : bool
        Replace an earlier export.

    Returns
    -------
    Exported
    """
    from faultflux.diagnose.recordings import opened
    from faultflux.train import TrainedModel

    model = checked_value("model", model, str | Path | TrainedModel)
    if (path := Path(output)).suffix.lower() != ".onnx":
        raise InputError(f"{path}: a model is exported to a name that ends in .onnx")
    refuse_existing(path, force)
    trained = opened(model, "cpu")
    if lacking := [
        name for name in ("torch", "onnxscript", "onnxruntime") if not importlib.util.find_spec(name)
    ]:
        raise InputError(f"{path}: ONNX needs {lacking[0]}: pip install '.[onnx]' in faultflux's folder")
    from faultflux.export.onnx_model import write_onnx

    with written_new(path, force) as draft:
        write_onnx(draft, trained)
    cut, classes = trained.settings.windowing, ", ".join(trained.settings.classes)
    shape = f"(n, {len(cut.channels)}, {cut.length}) of {cut.signal} at {cut.sample_rate:g} Hz"
    return Exported((path,), f"from {shape} to the probabilities of {classes}")


@checked_except("machine")  # whose type would load the field solver's package
def export_flux_map(
    machine: str | Path | Mapping[str, Any],
    output: str | Path,
    *,
    fault: Sequence[str | Mapping[str, Any]] = (),
    mesh_size: float = 1.0,
    angle_step: float = 1.0,
    current_step: float = CURRENT_STEP,
    force: bool = False,
    progress: bool = False,
) -> Exported:
    """Write flux linkage and torque over i_d, i_q and the rotor's angle to a MAT, Parquet or CSV file.

    Parameters
    ----------
    machine : str, Path or mapping
        A built-in name, a TOML file, or the same table as a dict.
    output : str or Path
        Its suffix sets the format.
    fault : sequence of str or mapping
        Eccentricities and demagnetizations, such as ``"demagnetization=0.25, poles=[1,2]"``.
    mesh_size, angle_step, current_step : float
        How fine the field solutions are, as in a study's ``[solver]``. Smaller is finer.
    force : bool
        Replace an earlier export.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Exported
    """
    from threadpoolctl import threadpool_limits

    from faultflux.config import blaming
    from faultflux.export import flux_tables
    from faultflux.faults import parse_faults
    from faultflux.fem.field.model import Numerics
    from faultflux.fem.machines.loading import load_machine, machine_files

    loaded, faults = load_machine(machine), parse_faults(fault)
    path = _checked_file(output, machine_files(machine), force)
    with blaming("export"):
        numerics = Numerics(mesh_size=mesh_size, angle_step=angle_step, current_step=current_step)
    with threadpool_limits(1), blaming(loaded.name):
        tables = flux_tables.tabulate(loaded, faults, numerics, progress)
    with written_new(path, force) as draft:
        (flux_tables.write_mat if path.suffix.lower() == ".mat" else flux_tables.write_rows)(draft, tables)
    currents, angles = len(tables.currents), len(tables.angles)
    return Exported((path,), f"{loaded.name} at {currents} x {currents} currents and {angles} angles")
