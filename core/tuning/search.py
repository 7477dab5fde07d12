"""The search for the options that a request leaves out."""

from dataclasses import dataclass

from stumpwise.core.boosting.setup import Table
from stumpwise.core.data import Data
from stumpwise.core.options import Options
from stumpwise.core.results import Search
from stumpwise.core.supervision import Supervisor
from stumpwise.core.tuning.settling import fill, settle


@dataclass(frozen=True)
class Choice:
    options: Options  # complete
    # The calibrated scale of the scores, times the sum of the rounds' weights.
    sharpness: float | None = None
    search: Search | None = None
    chose_rounds: bool = False


def choose(data: Data, table: Table, options: Options, supervisor: Supervisor) -> Choice:
    textbook_depth = 1 if data.n_classes else 3
    options = fill(
        options,
        algorithm=next(
            a for a in options.algorithms(data.task) if not options.conflict(a, data.task)
        ),
        max_depth=textbook_depth if options.algorithm == "textbook" else 3,
        n_estimators=len(options.draws) + (options.algorithm == "textbook")
        if options.draws
        else 50,
    )
    return Choice(settle(options, data, table))
