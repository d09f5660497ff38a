"""The options of ``mrci batch``."""

import argparse
from typing import Any

from mrci_bayes.cli.options import add_command, add_model, add_out, add_reference, positive


class _SlurmOption(argparse.Action):
    """Gathers the arguments of dask-jobqueue's cluster; `const` names this one."""

    def __call__(self, _parser: Any, namespace: Any, value: Any, _option: Any = None) -> None:
        vars(namespace).setdefault(self.dest, {}).update({self.const: value} if self.const else {})


def add_batch(commands: Any) -> None:
    command = add_command(commands, "batch", "fit many pairs of traits, and resume if stopped")
    command.add_argument(
        "manifest",
        metavar="MANIFEST",
        help="a CSV, TSV or Excel table with the columns name and file, and any of prevalence, "
        "units, sd, n, n_cases, n_controls, n_is, population, min_info, min_maf and columns",
    )
    add_reference(command)
    add_out(command)

    which = command.add_argument_group("which pairs (default: all)")
    which.add_argument("--pairs", metavar="FILE", help="a table with columns trait_1 and trait_2")
    which.add_argument(
        "--focus", nargs="+", action="extend", metavar="NAME", help="pair these with every other"
    )
    add_model(command)

    where = command.add_argument_group(
        "where to run (default: this machine)",
        "Here --threads is for each pair: by default its share of the cores, or one on a cluster.",
    )
    where.add_argument(
        "--jobs",
        type=positive,
        metavar="N",
        help="pairs at once; default: one for each core or Dask thread, or 10 on Slurm",
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="of a running Dask cluster")
    where.add_argument("--slurm", action=_SlurmOption, nargs=0, help="submit Slurm jobs")
    for option, argument, metavar, purpose in (
        ("partition", "queue", "NAME", "the jobs' partition"),
        ("account", "account", "NAME", "the account to charge"),
        ("memory", "memory", "SIZE", "of each job; default: 8GB"),
        ("time", "walltime", "HH:MM:SS", "of each job; default: 00:30:00"),
    ):
        where.add_argument(
            f"--slurm-{option}",
            dest="slurm",
            action=_SlurmOption,
            const=argument,
            metavar=metavar,
            help=f"{purpose}; implies --slurm",
        )
