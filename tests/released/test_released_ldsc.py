"""`ldsc_format_1.tar.xz` holds what 0.1.0 wrote for three simulated traits. Never rewrite it."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import mrci_bayes


@pytest.fixture
def folder(tmp_path):
    archive = Path(__file__).with_name("ldsc_format_1.tar.xz")
    shutil.unpack_archive(archive, tmp_path, filter="data")
    return tmp_path / "ldsc"


def test_it_opens_whole_with_the_same_v(folder):
    record = json.loads((folder / "result.json").read_text())
    for result in (mrci_bayes.load(folder), mrci_bayes.LdscResult.from_record(record)):
        assert_array_equal(result.covariance.V, record["covariance"]["V"])
        assert list(result.tables) == ["estimates", "S", "V"]
        for name, table in result.tables.items():
            saved = pd.read_csv(folder / f"{name}.tsv", sep="\t")
            pd.testing.assert_frame_equal(table.fillna(0), saved.fillna(0), False, rtol=1e-10)


def test_a_path_model_is_fitted_to_it(folder):
    S = mrci_bayes.load(folder).covariance.S
    fit = mrci_bayes.sem("`trait 3` ~ `trait 1`", folder)
    assert fit.parameters.estimate.iloc[0] == pytest.approx(S[0, 2] / S[0, 0])
