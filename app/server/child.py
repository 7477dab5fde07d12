"""The program of `serve`'s children: a role, a number, and any descriptors that it inherits."""

import socket
import sys

from stumpwise.app.api.counters import Counters
from stumpwise.app.logs import configure_logs
from stumpwise.app.server.collector import collect_rarely
from stumpwise.app.server.kernels import load_prediction_kernels, load_training_kernels
from stumpwise.app.server.supervisor import Parent
from stumpwise.app.settings import Settings
from stumpwise.core.errors import StumpwiseError


def main(role: str, number: int, *descriptors: int) -> None:
    collect_rarely()
    parent = Parent()
    settings = Settings()
    configure_logs(level=settings.log_level, form=settings.log_format)
    if role == "training":
        from stumpwise.app.server.training import run_training

        load_training_kernels()
        parent.wait_for_turn()
        run_training(settings, on_ready=parent.report_ready)
    else:
        from stumpwise.app.server.api import run_api

        parent.wait_for_turn()
        load_prediction_kernels()
        listener, counters = socket.socket(fileno=descriptors[0]), Counters(descriptors[1], number)
        run_api(settings, listener, counters, on_ready=parent.report_ready)


if __name__ == "__main__":
    try:
        main(sys.argv[1], *map(int, sys.argv[2:]))
    except StumpwiseError as error:
        sys.exit(str(error))
