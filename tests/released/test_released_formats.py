"""`format_1.tar.xz` holds what version 0.1.0 wrote for simulated data. Never write it again."""

import json
import shutil
from pathlib import Path

import arviz as az
import pandas as pd
import pytest

import mrci_bayes


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.tar.xz"), tmp_path, filter="data")
    return tmp_path


@pytest.mark.parametrize("kind", ["fit", "sample"])
def test_a_result_opens_whole_and_gets_a_report(stored, kind):
    folder = stored / kind
    result, record = mrci_bayes.load(folder), json.loads((folder / "result.json").read_text())
    assert result.kind == kind
    again = json.loads(json.dumps(result.record()))
    assert again["settings"].items() >= record.pop("settings").items()
    assert {key: again[key] for key in record} == record
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(table, pd.read_csv(folder / f"{name}.tsv", sep="\t"))
    if kind == "sample":
        assert result.trace.equals(az.from_netcdf(folder / "posterior.nc"))
        assert len(result.snps) == result.n_snps
    page = mrci_bayes.report(folder).read_text(encoding="utf-8")
    assert 'id="path_diagram"' in page
    assert "Run the analysis again" in page


@pytest.mark.parametrize("kind", ["fit", "sample"])
def test_a_result_is_known_as_ours_and_as_an_earlier_estimators(stored, kind):
    result = mrci_bayes.load(stored / kind)
    assert not result.is_by_this_code
    (theirs := stored / kind / "loci.tsv").write_text("mine")  # That release wrote none.
    with pytest.raises(mrci_bayes.InputError, match=r"loci\.tsv: would be replaced"):
        mrci_bayes.save(result, stored / kind)
    theirs.unlink()
    mrci_bayes.save(result, stored / kind)
    assert mrci_bayes.load(stored / kind).record() == result.record()


def test_a_reference_opens_with_its_tags(stored):
    reference = mrci_bayes.load_reference(stored / "reference")
    assert len(reference.snps) == sum(reference.n_common.values()) == 1200
    assert (reference.tags.sum(axis=1) == reference.snps["tag_count"].to_numpy()).all()
