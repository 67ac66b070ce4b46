"""Writing the page of a dataset or of a model. Each kind loads only the libraries that it needs."""

from pathlib import Path

from faultflux.argument_types import checked_arguments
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
    if output.suffix.lower() not in (".html", ".htm") or output.resolve() == source.resolve():
        raise InputError(f"{output}: a page needs a name of its own that ends in .html")
    refuse_existing(output, force)
    if source.is_dir():
        from faultflux.report.model_page import model_page

        if healthy is not None:
            raise InputError(f"{source}: is a model, and --healthy is for datasets")
        page = model_page(source)
    else:
        from faultflux.report.dataset_page import dataset_page

        page = dataset_page(source, healthy)
    with written_new(output, force) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    return output
