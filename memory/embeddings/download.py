"""Finding a model's files: in a folder, in the hub's cache, or by downloading them."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError

from memory.errors import SetupError


def fetch_model(name: str, files: Sequence[str]) -> Path:
    """The folder that holds `files`. `name` is a folder or a hub name; cached files cost no request.

    This blocks, and shows a progress bar for each download.
    """
    folder = Path(name).expanduser()
    if folder.is_dir():
        if missing := [file for file in files if not (folder / file).is_file()]:
            raise SetupError(f"The model folder {folder} has no {missing[0]}. Add it, or name a model on the hub.")
        return folder
    paths = [_fetch_file(name, file) for file in files]
    return paths[0].parents[len(Path(files[0]).parts) - 1]


def _fetch_file(name: str, file: str) -> Path:
    try:
        try:
            return Path(hf_hub_download(name, file, local_files_only=True))
        except LocalEntryNotFoundError:
            return Path(hf_hub_download(name, file))
    except Exception as error:
        raise SetupError(
            f"Could not get {file} of the model {name} ({type(error).__name__}). "
            "Check the name and the network, or give the path of a folder that holds the model."
        ) from error
