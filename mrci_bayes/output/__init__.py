"""Writing results so that nothing is lost: not a user's file, and not an earlier result."""

from mrci_bayes.output.destination import Destination, claim, finish_arrival
from mrci_bayes.output.ownership import FIGURE_PREFIX, FIGURES, REPORT, checksums, seal_report
from mrci_bayes.output.records import RECORD, read_record, to_json, write_record
from mrci_bayes.output.staging import check_writable, staged

__all__ = [
    "FIGURES",
    "FIGURE_PREFIX",
    "RECORD",
    "REPORT",
    "Destination",
    "check_writable",
    "checksums",
    "claim",
    "finish_arrival",
    "read_record",
    "seal_report",
    "staged",
    "to_json",
    "write_record",
]
