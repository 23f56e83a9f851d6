"""A benchmark's results as a table, a JSON file and a plot."""

import os
import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NO_PLOT = "A plot needs the plots extra. Add it with `uv sync --extra plots`, or `uv tool install '.[plots]'`."
MEMORY_NOTE = "Memory is the proportional set size of the whole process tree, with the embedded Postgres and Redis."


@dataclass(frozen=True)
class Report:
    title: str
    rows: Sequence[Mapping[str, Any]]
    """The table. A key is a column."""
    notes: Sequence[str] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    """For the JSON file only."""
    plot: Callable[["Axes"], None] | None = None

    def publish(self, folder: Path, name: str, settings: Mapping[str, str]) -> None:
        machine = {"system": platform.system(), "processor": platform.machine(), "cores": os.cpu_count()}
        results = {"title": self.title, "machine": machine, "settings": _without_secrets(settings), "rows": self.rows}
        files = [folder / f"{name}.json"]
        files[0].write_bytes(to_json({**results, "notes": self.notes, **self.details}, indent=1))
        notes = list(self.notes)
        if self.plot and not find_spec("matplotlib"):
            notes.append(NO_PLOT)
        elif self.plot:
            files.append(folder / f"{name}.png")
            self._draw(self.plot, files[1])
        console = Console(markup=False, highlight=False, soft_wrap=True)
        table = self._table()
        console.width = max(console.width, console.measure(table, options=console.options.update_width(400)).maximum)
        console.print(f"\n{self.title}", style="bold")
        console.print(table)
        console.print(*notes, f"Wrote {' and '.join(map(str, files))}", sep="\n")

    def _table(self) -> Table:
        table = Table(box=box.SIMPLE_HEAD)
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        for column in columns:
            table.add_column(column.replace("_", " "), justify="left" if column == columns[0] else "right")
        for row in self.rows:
            table.add_row(*(Text(_cell(row.get(column))) for column in columns))
        return table

    def _draw(self, plot: Callable[["Axes"], None], path: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(8, 4.5), dpi=130, layout="constrained")
        axes = figure.subplots()
        plot(axes)
        axes.set_title(self.title, fontsize=10, wrap=True)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize=9)
        figure.savefig(path)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "-" if value is None else str(value)


def _without_secrets(settings: Mapping[str, str]) -> dict[str, str]:
    return {name: "(set)" if name.endswith(("KEY", "TOKEN", "SECRET", "URL")) else settings[name] for name in settings}
