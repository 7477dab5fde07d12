"""The pace of Python's garbage collector in the service's processes."""

import gc

# Imports make many objects and little garbage. Collecting as usual would take a third of a start.
_NEW_OBJECTS_AT_START = 500_000
# A batch makes a container for each row, and they all go with the request without any collecting.
_NEW_OBJECTS = 20_000


def collect_rarely() -> None:
    gc.set_threshold(_NEW_OBJECTS_AT_START)


def collect_as_in_service() -> None:
    gc.set_threshold(_NEW_OBJECTS)
    gc.freeze()  # The collector need never walk the modules again.
