"""What reaches the log when something that holds a customer's words goes wrong."""

import json
import subprocess
import sys

FAULTS = """
import asyncio, logging, sys, warnings
from sameline.telemetry.settings import TelemetrySettings
from sameline.telemetry.logs import configure_logs

configure_logs(TelemetrySettings(log_format=sys.argv[1], log_level=sys.argv[2]))
words = "zebra" + "wood"

async def fail():
    raise ValueError(words)

async def main():
    asyncio.create_task(fail())
    await asyncio.sleep(0)
    try:
        int(words)
    except ValueError:
        logging.getLogger("adapters.phone.sip").exception("A call failed")
    warnings.warn(words)
    logging.getLogger("tools").warning("The till is %s", "empty")
    logging.getLogger("gateway.node").info("Ended", extra={"fields": {"turns": 3}})

asyncio.run(main())
"""


def logged(*settings):
    return subprocess.run([sys.executable, "-c", FAULTS, *settings], capture_output=True, text=True, check=True).stderr


def test_exceptions_and_libraries_are_logged_by_place_and_not_by_what_they_quote():
    log = logged("json", "INFO")
    assert "zebrawood" not in log
    lines = {line["logger"]: line for line in map(json.loads, log.splitlines())}
    assert lines.keys() == {"asyncio", "adapters.phone.sip", "py", "tools", "gateway.node"}
    assert lines["asyncio"]["error"].startswith("ValueError at <string>:")
    assert lines["adapters.phone.sip"]["message"] == "A call failed"
    assert lines["tools"]["message"] == "The till is empty"
    assert lines["gateway.node"]["turns"] == 3


def test_debug_shows_the_messages():
    assert "ValueError: zebrawood" in logged("text", "debug")
