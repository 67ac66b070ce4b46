"""Writing the page of a dataset, a model or a diagnosis. Each kind loads only the libraries that it needs."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from faultflux.argument_types import checked_arguments, checked_value
from faultflux.errors import InputError
from faultflux.files import refuse_existing, written_new


@checked_arguments
def report(
    source: str | Path, output: str | Path | None = None, healthy: str | None = None, force: bool = False
) -> Path:
    """Write one HTML page about a dataset or a model. The page holds no script and loads nothing.

    Parameters
    ----------
    source : str or Path
        A dataset, or a folder that `train` wrote.
    output : str or Path, optional
        A name that ends in .html. By default it is the source's name, in the current folder.
    healthy : str, optional
        The class that a dataset's faults are compared with, if that is not evident.
    force : bool
        Replace `output` if it exists.

    Returns
    -------
    Path
        The page.
    """
    source = Path(source)
    if not source.exists():
        raise InputError(f"{source}: no such dataset or model")
    output = Path(output or f"{source.resolve().name if source.is_dir() else source.stem}.html")
    claim_page(output, force, [source])
    if source.is_dir():
        from faultflux.report.model_page import model_page

        if healthy is not None:
            raise InputError(f"{source}: is a model, and --healthy is for datasets")
        page = model_page(source)
    else:
        from faultflux.report.dataset_page import dataset_page

        page = dataset_page(source, healthy)
    write_page(page, output, force)
    return output


@checked_arguments
def report_diagnosis(
    model: Any,
    files: str | Path | Iterable[str | Path],
    output: str | Path = "diagnosis.html",
    force: bool = False,
    *,
    signal: str | None = None,
    channels: Sequence[str | int] | None = None,
    sample_rate: float | None = None,
    ignore_clock: bool = False,
    device: str | None = None,
) -> list:
    """Diagnose recordings, and write one HTML page of the verdicts, intervals, courses in time and spectra.

    Parameters
    ----------
    model, files, signal, channels, sample_rate, ignore_clock, device
        As in :func:`faultflux.diagnose.diagnose`.
    output : str or Path
        A name that ends in .html.
    force : bool
        Replace `output` if it exists.

    Returns
    -------
    list of Diagnosis
    """
    from faultflux.diagnose.recordings import judged_files, opened
    from faultflux.report.diagnosis_page import diagnosis_page
    from faultflux.train import TrainedModel

    files = [files] if isinstance(files, str | Path) else list(files)
    claim_page(Path(output), force, map(Path, files))
    trained = opened(checked_value("model", model, str | Path | TrainedModel), device)
    page, diagnoses = diagnosis_page(
        trained, judged_files(trained, files, signal, channels, sample_rate, ignore_clock)
    )
    write_page(page, Path(output), force)
    return diagnoses


def claim_page(output: Path, force: bool, sources: Iterable[Path]) -> None:
    if output.suffix.lower() not in (".html", ".htm") or output.resolve() in map(Path.resolve, sources):
        raise InputError(f"{output}: a page needs a name of its own that ends in .html")
    refuse_existing(output, force)


def write_page(page: str, output: Path, force: bool) -> None:
    with written_new(output, force) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
