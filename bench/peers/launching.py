"""The command that starts each peer."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from bench.harness.targets import PeerSystem
from sameline.testing.errors import BenchError

LABELS = {"pipecat": "stock Pipecat", "livekit": "LiveKit Agents, tuned"}
INSTALL_S = 900


def peer_system(name: str) -> PeerSystem:
    """Blocks. Pipecat is installed with Sameline. LiveKit gets an environment of its own, the first time."""
    script = Path(__file__).with_name(f"{name}_peer.py")
    python = sys.executable if name == "pipecat" else _environment_for(script)
    return PeerSystem(command=f"{shlex.join([python, '-P', str(script)])} {{port}} {{whisper}} {{voice}}")


def _environment_for(script: Path) -> str:
    if not (uv := shutil.which("uv")):
        raise BenchError(f"{script.name} is installed by uv, which is not on the PATH. See https://docs.astral.sh/uv/")
    for words in (["sync", "--quiet", "--compile-bytecode"], ["python", "find"]):
        done = subprocess.run([uv, *words, "--script", script], capture_output=True, text=True, timeout=INSTALL_S)
        if done.returncode:
            raise BenchError(f"The libraries of {script.name} could not be installed: {done.stderr[-500:]}")
    return done.stdout.strip()
