"""Keeping the models that Sameline builds from downloaded ones, so that only the first start waits for them."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import onnxruntime
from huggingface_hub import cached_assets_path


def built_once(part: str, source: Path, code: Sequence[Path], build: Callable[[], bytes]) -> Path | bytes:
    """Blocks. It is built anew when `source`, one of the files of `code`, or ONNX Runtime changes.

    Where the cache cannot be written to, as in a read-only image, the model itself is returned.
    """
    stat = source.stat()
    prefix = f"{part}-{_digest(str(source.resolve()).encode())}"
    version = _digest(
        f"{stat.st_size} {stat.st_mtime_ns} {onnxruntime.__version__}".encode(), *(file.read_bytes() for file in code)
    )
    model = None
    try:
        folder = cached_assets_path("sameline", "built")
        if (path := folder / f"{prefix}-{version}").is_file():
            return path
        model = build()
        for outdated in folder.glob(f"{prefix}-*"):
            if outdated != path:
                outdated.unlink(missing_ok=True)
        # Written aside and renamed, so that a start that is killed, or a second one, never sees half a model.
        with tempfile.TemporaryDirectory(dir=folder) as scratch, Path(scratch, "model").open("wb") as draft:
            draft.write(model)
            draft.flush()
            os.fsync(draft.fileno())
            return Path(draft.name).replace(path)
    except OSError:
        return model or build()


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
