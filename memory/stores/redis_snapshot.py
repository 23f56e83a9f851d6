"""Just before the embedded Redis stops, save the chats' open questions to disk, and nothing else.

The other keys must never reach a disk: among them are the ones that unseal card numbers. This file runs as a script,
with the standard library alone, and is given the server's socket.
"""

import socket
import sys

_KEEP_ONLY_DIALOGUES = (
    "for _, key in ipairs(redis.call('KEYS', '*')) do "
    "if not string.find(key, '^sameline:[^:]+:dialogue:') then redis.call('DEL', key) end end "
    "return redis.call('DBSIZE')"
)


def save(path: str) -> None:
    with socket.socket(socket.AF_UNIX) as server, server.makefile("rb") as replies:
        server.connect(path)
        server.sendall(f'EVAL "{_KEEP_ONLY_DIALOGUES}" 0\r\n'.encode())
        if (kept := replies.readline()).startswith(b":") and int(kept[1:]):
            server.sendall(b"SAVE\r\n")
            replies.readline()


if __name__ == "__main__":
    save(sys.argv[1])
