"""A progress bar on standard error, for the commands that take a while."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn


@contextmanager
def progress(total: int) -> Iterator[Callable[[str, int], None]]:
    """Gives a function to call with what is being done and how many steps to add. A log gets one line a topic."""
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total)

        def advance(topic: str, steps: int) -> None:
            is_new = topic != bar.tasks[0].description
            bar.update(task, description=topic, advance=steps)
            if is_new and not console.is_terminal:
                console.out(f"[{min(bar.tasks[0].completed, total)}/{total}] {topic}", highlight=False)

        yield advance
