"""The options that several commands share."""

import argparse
from typing import Any

from mrci_bayes.settings import BOUNDS, LIKELIHOODS, MODELS, Settings


class ColumnAction(argparse.Action):
    """Gathers ROLE=NAME for one of several traits, if `const` is (index, count), or alone."""

    def __call__(self, _parser: Any, namespace: Any, value: Any, _option: Any = None) -> None:
        role, _, name = value.partition("=")
        if not name:
            raise argparse.ArgumentError(self, f"expected ROLE=NAME, not {value!r}")
        if self.const is None:
            setattr(namespace, self.dest, {**getattr(namespace, self.dest, {}), role: name})
            return
        index, count = self.const
        columns = list(getattr(namespace, self.dest, [None] * count))
        columns[index] = {**(columns[index] or {}), role: name}
        setattr(namespace, self.dest, columns)


def number_or_na(text: str) -> float | None:
    try:
        return None if text.upper() == "NA" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number or NA, not {text!r}") from None


def _text_or_na(text: str) -> str | None:
    return None if text.upper() == "NA" else text


def _kind_of_size(text: str) -> str | None:
    return None if text.upper() == "NA" else text.lower()


def location(text: str) -> str:
    if not text:  # as from a shell variable that is not set
        raise argparse.ArgumentTypeError("expected a path, not nothing")
    return text


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, not {text!r}")
    return int(text)


# What can be said of a GWAS: once to munge, and for each trait to the commands that take two.
_FILE_OPTIONS = (
    ("--n", "N", number_or_na, "sample size, in place of the file's"),
    ("--n-cases", "N", number_or_na, "number of cases"),
    ("--n-controls", "N", number_or_na, "number of controls"),
    ("--n-is", "KIND", _kind_of_size, "what a binary trait's N is: total or effective"),
    ("--population", "POP", _text_or_na, "whose columns to read in a Pan-UKB file, such as EUR"),
)
# What is said of the trait, and not of its file.
_TRAIT_OPTIONS = (
    ("--prevalence", "P", number_or_na, "population prevalence of a binary trait"),
    ("--units", "UNIT", _text_or_na, "the unit of the file's effects, such as kg/m2"),
    ("--sd", "SD", number_or_na, "a quantitative trait's SD, in that unit"),
)
_THRESHOLDS = (
    ("--min-info", "drop SNPs of lower imputation quality"),
    ("--min-maf", "drop SNPs of lower minor allele frequency"),
)


def add_command(
    commands: Any, name: str, purpose: str, *, function: str | None = None, show: bool = True
) -> argparse.ArgumentParser:
    # An option that is not given stays out, so that the function's default is the only one.
    command = commands.add_parser(
        name, help=purpose, description=purpose, argument_default=argparse.SUPPRESS
    )
    command.set_defaults(function=function or name, show=show)
    command.add_argument("--quiet", action="store_true", default=False, help="show no progress")
    return command


def add_out(
    command: argparse.ArgumentParser, metavar: str = "DIR", *, overwrite: bool = True
) -> None:
    command.add_argument(
        "--out", type=location, metavar=metavar, required=True, help="the folder to write"
    )
    if overwrite:
        add_overwrite(command)


def add_overwrite(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--overwrite",
        action="store_true",
        help="replace files that are not this command's own earlier output; never an input",
    )


def add_bfile(command: argparse.ArgumentParser, *, required: bool, default: str = "") -> None:
    command.add_argument(
        "--bfile",
        "--pfile",
        dest="bfiles",
        action="append",
        metavar="PREFIX",
        required=required,
        help=f"PLINK 1 or PLINK 2 files; repeat it for more chromosomes{default}",
    )


def add_reference(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--ld",
        metavar="REF",
        required=True,
        help="'eur' or 'eas' for European or East Asian LD scores, downloaded once; LDSC scores as "
        "a folder, file or prefix; a folder from 'mrci ld build'; or MRCI's RData table",
    )
    command.add_argument(
        "--any-ancestry",
        action="store_true",
        help="go on even if allele frequencies are of another ancestry than the reference's",
    )
    command.add_argument(
        "--exclude-region",
        dest="exclude_regions",
        action="append",
        metavar="CHR:START-END",
        help="leave out these base pairs, by the reference's positions; may be repeated",
    )


def add_one_file(command: argparse.ArgumentParser) -> None:
    for option, letter, kind, purpose in _FILE_OPTIONS:
        command.add_argument(option, type=kind, metavar=letter, help=purpose)
    for option, purpose in _THRESHOLDS:
        command.add_argument(option, type=number_or_na, metavar="X", help=purpose)
    command.add_argument(
        "--column",
        dest="columns",
        action=ColumnAction,
        metavar="ROLE=NAME",
        help="name a column, as in effect_allele=ALT; may be repeated",
    )


def add_per_trait(command: argparse.ArgumentParser, count: int | None) -> None:
    """What can be said of each of `count` GWAS, or of any number."""
    traits = command.add_argument_group("one value per trait (NA where it does not apply)")
    nargs = count or "+"
    traits.add_argument("--names", nargs=nargs, metavar="NAME", help="default: the files' names")
    for option, letter, kind, purpose in (*_TRAIT_OPTIONS, *_FILE_OPTIONS):
        traits.add_argument(option, nargs=nargs, type=kind, metavar=letter, help=purpose)
    for option, purpose in _THRESHOLDS:
        purpose += "; one value for all traits, or one for each"
        traits.add_argument(option, nargs="+", type=number_or_na, metavar="X", help=purpose)
    for index in range(count or 0):
        traits.add_argument(
            f"--column{index + 1}",
            dest="columns",
            action=ColumnAction,
            const=(index, count),
            metavar="ROLE=NAME",
            help=f"name a column of GWAS{index + 1}, as in effect_allele=ALT; may be repeated",
        )


def add_two_gwas(command: argparse.ArgumentParser) -> None:
    command.add_argument("gwas_1", metavar="GWAS1", help="summary statistics of trait 1")
    command.add_argument("gwas_2", metavar="GWAS2", help="summary statistics of trait 2")
    add_reference(command)
    add_out(command)
    add_per_trait(command, 2)


def add_model(command: argparse.ArgumentParser) -> None:
    model = command.add_argument_group("estimation")
    for option, choices, purpose in (
        ("--likelihood", LIKELIHOODS, "'paper' is that of Liu et al. (2023)"),
        ("--model", MODELS, "the model to report"),
        ("--bound", BOUNDS, "for 'paper': three causal tags in total, or of each component"),
    ):
        model.add_argument(option, choices=choices, help=f"{purpose}; default: {choices[0]}")
    model.add_argument(
        "--compare-paper", action="store_true", help="show the paper's likelihood in the report too"
    )
    add_running(model)


def add_running(group: Any) -> None:
    group.add_argument("--threads", type=positive, metavar="N", help="default: all")
    group.add_argument("--seed", type=int, metavar="S", help=f"default: {Settings.seed}")
