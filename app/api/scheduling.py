"""Where a prediction runs: on the event loop when it is light, else in a thread."""

import asyncio
from collections.abc import Callable

from stumpwise.app.api.services import Services
from stumpwise.app.errors import TooLargeError
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.core.threads import available_threads

# Rough costs in nanoseconds. A thread costs a tenth of a millisecond, and the loop can spare two.
_LOOP_BUDGET = 2_000_000
_TREE_STEP = 0.3
_PROBABILITY = 40
BINARY_NUMBER, JSON_NUMBER, OTHER_CELL = 2, 30, 3000


def is_light(loaded: LoadedModel, n_rows: int, cell_cost: int) -> bool:
    """`cell_cost` is that of reading a cell if all the model's columns are numbers."""
    if not loaded.encoder.numeric:
        cell_cost = OTHER_CELL
    row_cost = (
        len(loaded.schema.inputs) * cell_cost
        + loaded.predictor.steps_per_row * _TREE_STEP
        + loaded.model.n_classes * _PROBABILITY
    )
    return n_rows * row_cost <= _LOOP_BUDGET


async def in_thread[Result](services: Services, work: Callable[[int], Result]) -> Result:
    """`work` is told how many threads it may use in turn."""
    return await asyncio.wrap_future(services.batches.submit(work, available_threads()))


def check_size(services: Services, loaded: LoadedModel, n_rows: int) -> None:
    """Refuse rows whose matrix or answer would be far larger than the request."""
    settings = services.settings
    settings.limits.check_shape(n_rows, len(loaded.schema.columns))
    if n_rows * loaded.model.n_classes > settings.max_probabilities:
        raise TooLargeError(
            f"{n_rows:,} rows would have over {settings.max_probabilities:,} probabilities. "
            "Send them in batches, or raise STUMPWISE_MAX_PROBABILITIES."
        )
