"""Finding a Piper voice."""

import re
from pathlib import Path

from memory.embeddings.download import fetch_model
from memory.errors import SetupError

VOICES = "rhasspy/piper-voices"


def voice_path(name: str) -> Path:
    """The voice's .onnx file, with its .onnx.json beside it. `name` is that path, or a name such as en_GB-cori-high.

    This blocks.
    """
    if name.endswith(".onnx"):
        path = Path(name).expanduser()
        for file in (path, Path(f"{path}.json")):
            if not file.is_file():
                raise SetupError(f"The voice file {file} is not there. A voice is an .onnx file and its .onnx.json.")
        return path
    parts = re.fullmatch(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(\w+)", name)
    if not parts:
        raise SetupError(
            f"{name!r} is not a Piper voice. Give a name such as en_GB-cori-high, or an .onnx file's path."
        )
    locale, language, speaker, quality = parts.groups()
    model = f"{language}/{locale}/{speaker}/{quality}/{name}.onnx"
    return fetch_model(VOICES, [f"{model}.json", model]) / model
