"""What the gateway and a worker say to each other: tuples that begin with a verb and a number, pickled.

Pickle is safe enough here. Both ends run as one user, so the process guards against faults and not against malice.
"""

import pickle
import struct
from typing import Any

Message = tuple[Any, ...]
LENGTH = struct.Struct("!I")
MAX_CALLS = 200
"""Under way in one worker."""


def packed(*message: Any) -> bytes:
    body = pickle.dumps(message)
    return LENGTH.pack(len(body)) + body
