"""The commands and their options. Each option is an argument of a function of `mrci_bayes`."""

import argparse
from typing import NoReturn

from mrci_bayes.cli import bias_correction, bias_simulation
from mrci_bayes.cli.batch import add_batch
from mrci_bayes.cli.ldsc import add_ldsc
from mrci_bayes.cli.options import (
    add_bfile,
    add_command,
    add_model,
    add_one_file,
    add_out,
    add_overwrite,
    add_reference,
    add_two_gwas,
    location,
    positive,
)
from mrci_bayes.cli.sem import add_sem
from mrci_bayes.errors import InputError
from mrci_bayes.settings import Sampling


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def parser() -> argparse.ArgumentParser:
    root = _Parser(prog="mrci", description="Does each of two traits cause the other?")
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    demo = add_command(commands, "demo", "fit a simulated pair, and show truth beside estimate")
    demo.add_argument(
        "--out", type=location, metavar="DIR", default="mrci-demo", help="default: %(default)s"
    )
    add_overwrite(demo)

    fit = add_command(commands, "fit", "estimate both causal effects from two GWAS")
    add_two_gwas(fit)
    add_model(fit)

    sample = add_command(commands, "sample", "sample the posterior of both causal effects")
    add_two_gwas(sample)
    add_model(sample)
    _add_sampling(sample)

    add_batch(commands)

    report = add_command(commands, "report", "draw a saved result's report again", show=False)
    report.add_argument("folder", metavar="DIR", help="the --out of an earlier command")
    report.add_argument(
        "--figures", choices=("pdf", "svg"), help="also save each figure in DIR/figures"
    )
    add_overwrite(report)

    _add_munge(add_command(commands, "munge", "clean one GWAS into LDSC's format"))
    add_ldsc(commands)
    add_sem(commands)

    simulate = add_command(commands, "simulate", "write two GWAS with known effects", show=False)
    simulate.add_argument("scenario", help="a preset, such as HiS2, or a TOML file")
    add_out(simulate)
    add_bfile(simulate, required=False, default="; default: a synthetic panel")
    simulate.add_argument("--n-snps", type=positive, metavar="N", help="default: the scenario's")
    simulate.add_argument("--seed", type=int, metavar="S", help="default: 0")

    bias = commands.add_parser("bias", help="simulate participation bias, or correct for it")
    bias_commands = bias.add_subparsers(required=True, metavar="COMMAND")
    purpose = "simulate a study that people chose to join"
    bias_simulation.add_options(
        add_command(bias_commands, "simulate", purpose, function="simulate_bias")
    )
    purpose = "correct rg and the causal effects for who took part"
    bias_correction.add_options(
        add_command(bias_commands, "correct", purpose, function="correct_bias")
    )

    ld = commands.add_parser("ld", help="make an LD reference")
    build = add_command(
        ld.add_subparsers(required=True, metavar="COMMAND"),
        "build",
        "build an LD reference from genotypes of any ancestry",
        function="build_reference",
        show=False,
    )
    add_bfile(build, required=True)
    add_out(build, "REF")

    validate = add_command(commands, "validate", "run or resume the validation study", show=False)
    add_out(validate, overwrite=False)
    add_bfile(validate, required=False, default="; default: a synthetic panel")
    validate.add_argument("--n-snps", type=positive, metavar="N", help="default: 1,070,000")
    validate.add_argument("--jobs", type=positive, metavar="N", help="default: one for each core")
    validate.add_argument(
        "--study",
        dest="studies",
        action="append",
        metavar="NAME",
        help="a table of models/validation.toml; may be repeated; default: all",
    )

    benchmark = add_command(commands, "benchmark", "time the commands, functions and kernel")
    add_out(benchmark)
    benchmark.add_argument("--n-snps", type=positive, metavar="N", help="default: 1,070,000")
    benchmark.add_argument(
        "--group",
        dest="groups",
        action="append",
        metavar="NAME",
        help="of models/benchmarks.toml, or real, kernels or processors; may be repeated",
    )
    benchmark.add_argument(
        "--real",
        nargs=3,
        action="append",
        metavar=("GWAS1", "GWAS2", "REF"),
        help="a pair of your own to time too; may be repeated",
    )
    add_bfile(benchmark, required=False, default="; to time 'ld build' on")
    return root


def _add_munge(command: argparse.ArgumentParser) -> None:
    command.add_argument("gwas", metavar="GWAS", help="summary statistics")
    add_reference(command)
    command.add_argument(
        "--out", type=location, metavar="FILE", required=True, help="such as bmi.sumstats.gz"
    )
    add_overwrite(command)
    add_one_file(command)


def _add_sampling(command: argparse.ArgumentParser) -> None:
    sampling = command.add_argument_group("sampling")
    sampling.add_argument("--priors", metavar="FILE", help="a TOML file like models/priors.toml")
    for option, purpose in (
        ("draws", "draws to keep in each chain"),
        ("chains", "number of chains"),
        ("tune", "draws to tune each chain on"),
    ):
        default = getattr(Sampling, option)
        sampling.add_argument(
            f"--{option}", type=int, metavar="N", help=f"{purpose}; default: {default}"
        )
    sampling.add_argument("--exact", action="store_true", help="do not merge similar SNPs (slow)")
