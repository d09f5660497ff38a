"""The validation study, from its plan to its tables."""

import re
from collections.abc import Sequence
from pathlib import Path

from mrci_bayes.limits import check_counts
from mrci_bayes.output import claim, staged
from mrci_bayes.settings import check_choice
from mrci_bayes.simulation.scenario import GENOME_SNPS
from mrci_bayes.validation import analyses, figures, participation, tables
from mrci_bayes.validation.measures import prepared
from mrci_bayes.validation.plan import planned
from mrci_bayes.validation.study import Population, run_study

_ANALYSES = {
    "fit": analyses.point_estimates,
    "posterior": analyses.posteriors,
    "selection_rg": participation.corrected_correlations,
    "selection_delta": participation.corrected_effects,
}
TABLES: dict[str, tuple[tables.Table, ...]] = {
    "fit": (
        *(tables.squared_errors, tables.effects, tables.nulls, tables.heritability),
        *(tables.published_effects, tables.published_rg, tables.published_tests, tables.classical),
    ),
    "posterior": (tables.posterior, tables.posterior_widths),
    "selection_rg": (
        participation.correlation_under_selection,
        participation.heritability_under_selection,
    ),
    "selection_delta": (
        participation.effects_under_selection,
        participation.coverage_under_selection,
    ),
}


def validate(
    out: str | Path,
    *,
    bfiles: Sequence[str | Path] = (),
    n_snps: int = GENOME_SNPS,
    jobs: int | None = None,
    studies: Sequence[str] = tuple(TABLES),
) -> None:
    """Run the replicates of ``models/validation.toml`` that `out` lacks, and redo its tables.

    The tables go into ``validation.md``, each between the marks that carry its name; any text
    around them stays. The replicates and plots go into ``validation/``.
    """
    check_counts(n_snps=n_snps, jobs=jobs)
    out = Path(out).expanduser()
    for study in studies:
        check_choice("study", study, TABLES)
    with claim(out, (), lambda _: set()):  # Its page is there to be rewritten.
        _run(out, bfiles, n_snps, jobs, studies)


def _run(
    out: Path, bfiles: Sequence[str | Path], n_snps: int, jobs: int | None, studies: Sequence[str]
) -> None:
    page, population = out / "validation.md", Population(tuple(map(str, bfiles)), n_snps)
    for study in studies:
        folder = out / "validation" / study
        rows = prepared(run_study(_ANALYSES[study], planned(study), population, folder, jobs))
        text = page.read_text(encoding="utf-8") if page.exists() else "# Validation\n"
        for table in TABLES[study]:
            text = with_table(text, table, tables.as_markdown(table, rows))
        with staged(out) as staging:
            (staging / page.name).write_text(text, encoding="utf-8")
        if study == "fit":
            with staged(folder) as staging:
                for plot in (figures.errors, figures.intercepts):
                    plot(rows).savefig(staging / f"{plot.__name__}.png", dpi=100)


def with_table(text: str, table: tables.Table, markdown: str) -> str:
    start, end = f"<!-- {table.__name__} -->", "<!-- end -->"
    marked = f"{start}\n{markdown}\n{end}"
    text, found = re.subn(f"{start}.*?{end}", lambda _: marked, text, flags=re.DOTALL)
    return text if found else f"{text}\n## {table.__doc__}\n\n{marked}\n"
