"""A folder of results: saving it with its report, and opening it again."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from jinja2 import UndefinedError
from polars.exceptions import PolarsError

import mrci_bayes
from mrci_bayes.errors import InputError
from mrci_bayes.output import (
    FIGURE_PREFIX,
    FIGURES,
    RECORD,
    REPORT,
    Destination,
    checksums,
    claim,
    finish_arrival,
    read_record,
    seal_report,
)
from mrci_bayes.output.ownership import result_files
from mrci_bayes.output.staging import explained
from mrci_bayes.results import FORMAT_VERSION, Location, Result
from mrci_bayes.settings import check_choice

logger = logging.getLogger(__name__)

# Each kind's public class and its module of `reporting`, by name, so that only one is imported.
_KINDS = {
    "fit": ("FitResult", "fit_page"),
    "sample": ("PosteriorResult", "fit_page"),
    "batch": ("BatchResult", "batch_page"),
    "ldsc": ("LdscResult", "ldsc_page"),
    "sem": ("PathFit", "sem_page"),
    "bias correct": ("BiasResult", "bias_page"),
}
_FAULTS_OF_CONTENT = (
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    PolarsError,
    RecursionError,
    UndefinedError,
)


def save(result: Result, folder: Location, *, overwrite: bool = False) -> None:
    """Write a result's files and its ``report.html``, as the option `out` does.

    Only an earlier result's unchanged files are replaced, unless `overwrite` is set.
    """
    with result.claim(folder, overwrite=overwrite) as destination:
        save_into(result, destination)


def save_into(result: Result, destination: Destination | None) -> None:
    if destination is not None:
        with destination.publishing(replace_all=True) as staging:
            result.write_files(staging)
            _draw(result, staging)


def load(folder: Location) -> Any:
    """Open what any analysis saved, in this version or an earlier one, as its result."""
    folder = Path(folder).expanduser()
    with explained(folder):
        finish_arrival(folder)
    record = read_record(folder)
    if record["kind"] == "bias simulate":
        raise InputError(f"{folder}: holds simulations, whose tables and plots are all there is.")
    if record["kind"] not in _KINDS or record["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"{folder}: holds a result of a kind or format ({record['kind']}, version "
            f"{record['format_version']}) that this version cannot open. Upgrade mrci-bayes."
        )
    with _as_damage(folder, OSError):
        for name in (f"{name}.tsv" for name in record.get("diagnostics", ())):
            _check_whole(folder, name, record.get("files", {}).get(name))
        result = getattr(mrci_bayes, _KINDS[record["kind"]][0]).from_folder(folder, record)
        vars(result)["versions"] = record["versions"]
        result.summary()  # Damage shows now, and not at some later use.
    if not result.is_by_this_code:
        logger.warning("%s: was made by other code, so a new run may give other results.", folder)
    return result


def report(folder: Location, *, figures: str | None = None, overwrite: bool = False) -> Path:
    """Draw a saved result's ``report.html`` again, and return its path.

    Parameters
    ----------
    figures
        ``pdf`` or ``svg``, to save each figure in ``figures/`` as well.
    overwrite
        Replace a report or a figure that was changed, or that is not ours.
    """
    if figures is not None:
        check_choice("figures", figures, ("pdf", "svg"))
    folder = Path(folder).expanduser()
    with claim(folder, (), result_files, overwrite=overwrite) as destination:
        result = load(folder)
        destination.check([REPORT])
        saved = (name for name in result_files(folder) if name.startswith(f"{FIGURES}/"))
        with destination.publishing() as staging, _as_damage(folder):
            _draw(result, staging, figures, checksums(folder, saved))
    return folder / REPORT


def _check_whole(folder: Path, name: str, checksum: str | None) -> None:
    """A table that was cut may still read. The first releases listed no checksums."""
    if checksum and checksums(folder, [name])[name] != checksum:
        raise ValueError(f"{name} has changed")
    if not (folder / name).read_bytes().endswith(b"\n"):
        raise ValueError(f"{name} is cut off")


def _draw(
    result: Result, folder: Path, form: str | None = None, saved: dict[str, str] | None = None
) -> None:
    """`saved` are the checksums of figures that were drawn earlier, which stay ours."""
    logger.info("Drawing the report")
    layout = import_module(f"mrci_bayes.reporting.{_KINDS[result.kind][1]}")
    figures, drawn = layout.figures(result), []
    for name, figure in figures.items() if form else ():
        from mrci_bayes.figures import save_figure

        (folder / FIGURES).mkdir(exist_ok=True)
        drawn.append(f"{FIGURES}/{FIGURE_PREFIX}{name}.{form}")
        save_figure(figure, folder / drawn[-1], str(form))
    page = seal_report(layout.page(result, figures), (saved or {}) | checksums(folder, drawn))
    (folder / REPORT).write_bytes(page)


@contextmanager
def _as_damage(folder: Path, *faults: type[Exception]) -> Iterator[None]:
    faults = (*faults, *_FAULTS_OF_CONTENT)
    try:
        yield
    except faults as error:
        raise InputError(
            f"{folder}: its {RECORD}, or a file saved with it, is missing or damaged "
            f"({type(error).__name__}: {error}). Restore the folder, or run the analysis again "
            "with --overwrite."
        ) from error
