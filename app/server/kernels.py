"""Loads each process's kernels before it takes work, and says so when they must be compiled."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

logger = logging.getLogger(__name__)

_COMPILE = "numba:compile"


def load_prediction_kernels() -> None:
    with _announced("prediction"):
        from stumpwise.core.explain import warm_up as explaining
        from stumpwise.core.scoring import predictor

        predictor.warm_up()
        explaining.warm_up()


def load_training_kernels() -> None:
    with _announced("training"):
        from stumpwise.core import training

        training.warm_up()


def warn_of_compiling() -> None:
    """From now on a compilation keeps somebody waiting, which is a fault worth a warning."""
    event.register(_COMPILE, _Notice(logging.WARNING, "A kernel is compiled after start-up."))


@contextmanager
def _announced(purpose: str) -> Iterator[None]:
    notice = f"Compiling the {purpose} kernels. This happens once, and takes up to a minute."
    with event.install_listener(_COMPILE, _Notice(logging.INFO, notice)):
        yield


class _Notice(event.Listener):  # type: ignore[misc]
    def __init__(self, level: int, message: str) -> None:
        self._level, self._message, self._said = level, message, False

    def on_start(self, _event: object) -> None:
        if not self._said:
            self._said = True
            logger.log(self._level, self._message)

    def on_end(self, _event: object) -> None:
        pass
