"""A progress bar for a job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stumpwise.app.payloads.jobs import Job, Stage

_LABELS: dict[Stage, str] = {
    "queued": "Waiting for a worker",
    "loading": "Reading the table",
    "search": "Choosing options",
    "test": "Fitting without the test rows",
    "final": "Fitting on every row",
    "saving": "Saving",
    "done": "Done",
}


@contextmanager
def progress_bar(show: bool | None) -> Iterator[Callable[[Job], None]]:
    """Yields what to call with each state of the job. `None` shows it where someone can see it."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, force_terminal=show or None)
    watched = console.is_terminal or console.is_jupyter
    bar = Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TextColumn("{task.fields[detail]}"),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (watched if show is None else show),
    )
    task = bar.add_task("Sending the table", total=None, detail="")

    def update(job: Job) -> None:
        state, curve = job.progress, job.progress.curve
        detail = f"{state.done:,}/{state.total:,}" if state.total else ""
        if curve and curve.test and curve.test[-1] is not None:
            detail += f"  held-out {curve.metric} {curve.test[-1]:.4g}"
        # A bar that is full counts as finished, and its clock stops.
        total = state.total + 0.001 if state.total else None
        label = _LABELS[state.stage]
        bar.update(task, description=label, completed=state.done, total=total, detail=detail)

    with bar:
        yield update
