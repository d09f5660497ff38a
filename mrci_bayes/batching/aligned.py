"""An aligned trait on disk."""

import json
from dataclasses import asdict
from pathlib import Path

import polars as pl

from mrci_bayes.harmonise import AlignedTrait
from mrci_bayes.scales import Scale

_TABLE, _FACTS = "table.parquet", "trait.json"


def write_aligned(trait: AlignedTrait, folder: Path) -> None:
    folder.mkdir()
    trait.table.write_parquet(folder / _TABLE)
    facts = {name: value for name, value in vars(trait).items() if name != "table"}
    facts["scale"] = asdict(trait.scale)
    (folder / _FACTS).write_text(json.dumps(facts), encoding="utf-8")


def read_aligned(folder: Path) -> AlignedTrait:
    facts = json.loads((folder / _FACTS).read_bytes())
    table = pl.read_parquet(folder / _TABLE, glob=False, hive_partitioning=False).rechunk()
    facts |= {"notes": tuple(facts["notes"]), "scale": Scale(**facts["scale"])}
    return AlignedTrait(table, **facts)
