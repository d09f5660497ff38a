"""The report of a batch."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from mrci_bayes import plots
from mrci_bayes.batching.result import DISCOVERY_Q, BatchResult
from mrci_bayes.output import REPORT
from mrci_bayes.reporting.page import Figures, render

# A heat map has a cell for every pair, so it suits few traits, or more if most pairs are there.
_FEW_TRAITS, _MOST_IN_A_HEAT_MAP = 8, 60
_MOST_LISTED = 50
_MOST_WITHOUT_SORTING = 12


def figures(result: BatchResult) -> Figures:
    count = len(result.traits)
    share_asked = len(result.effects) / (count * (count - 1))
    drawn = {}
    if count <= _FEW_TRAITS or (count <= _MOST_IN_A_HEAT_MAP and share_asked > 0.5):
        drawn["heat_map"] = plots.heat_map(result)
    if (share_asked < 1 or not drawn) and (result.effects.status == "ok").any():
        drawn |= {"ranked_effects": plots.ranked_effects(result), "volcano": plots.volcano(result)}
    return drawn


def page(result: BatchResult, figures: Figures) -> str:
    script = ""
    if len(result.effects) > _MOST_WITHOUT_SORTING or "ranked_effects" in figures:
        script = (files(__package__) / "templates" / "table.js").read_text(encoding="utf-8")
    return render(
        "batch.html",
        result,
        figures,
        failures=result.failures_by_cause,
        level=DISCOVERY_Q,
        most_listed=_MOST_LISTED,
        page=REPORT,
        script=script,
        # The page's policy lets no other script run.
        script_checksum=b64encode(sha256(script.encode()).digest()).decode(),
    )
