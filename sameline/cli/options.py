"""The commands, and the options that they share."""

from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_DATA = Path(".sameline")
DEFAULT_PORT = 8700

Data = Annotated[Path, Option(envvar="SAMELINE_DATA", help="The folder for the embedded stores and made secrets.")]
TenantName = Annotated[str | None, Option("--tenant", help="The agent's name. Needed if there is more than one.")]
