"""Reading the weights out of a CTranslate2 model.bin, which that library has no call for."""

import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from memory.errors import SetupError

HEAD_WIDTH = 64
FORMAT_VERSION = 6
DTYPES = (np.float32, np.int8, np.int16, np.int32, np.float16, np.uint16)
"""The last stands for bfloat16, which is the upper half of a float32."""


class Weights:
    def __init__(self, folder: Path) -> None:
        self._arrays: dict[str, NDArray[Any]] = {}
        with (folder / "model.bin").open("rb") as file:
            try:
                self._read(file)
            except (struct.error, ValueError, LookupError) as error:
                raise SetupError(f"{file.name} is damaged or cut short. Fetch it again.") from error

    def _read(self, file: BinaryIO) -> None:
        if _number(file, "I") != FORMAT_VERSION or _string(file) != "WhisperSpec":
            raise SetupError(f"{file.name} is not a Whisper model of CTranslate2 3 or 4.")
        _number(file, "I")
        for _ in range(_number(file, "I")):
            name = _string(file)
            shape = [_number(file, "I") for _ in range(_number(file, "B"))]
            dtype = DTYPES[_number(file, "B")]
            self._arrays[name] = np.frombuffer(file.read(_number(file, "I")), dtype).reshape(shape)
        for _ in range(_number(file, "I")):
            alias, name = _string(file), _string(file)
            self._arrays[alias] = self._arrays[name]
            if f"{name}_scale" in self._arrays:
                self._arrays[f"{alias}_scale"] = self._arrays[f"{name}_scale"]

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def floats(self, name: str) -> NDArray[np.float32]:
        array = self._arrays[name]
        array = (
            (array.astype(np.uint32) << 16).view(np.float32) if array.dtype == np.uint16 else array.astype(np.float32)
        )
        if (scale := self._arrays.get(f"{name}_scale")) is not None:
            array /= scale.reshape(-1, *[1] * (array.ndim - 1))
        return array

    def layers(self, stack: str) -> int:
        return sum(name.startswith(stack) and name.endswith("ffn/linear_0/weight") for name in self._arrays)


def _number(file: BinaryIO, kind: str) -> int:
    return int(struct.unpack(kind, file.read(struct.calcsize(kind)))[0])


def _string(file: BinaryIO) -> str:
    return file.read(_number(file, "H"))[:-1].decode()
