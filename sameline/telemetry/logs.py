"""The log, as text or as JSON lines.

Sameline's own messages hold no personal data. An exception's message or a library's values may, so they are left out.
"""

import json
import logging
import sysconfig
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from agent.safe_errors import where
from gateway.conversation.observer import ConversationEnded, Observer, TurnReport
from sameline.telemetry.settings import TelemetrySettings

log = logging.getLogger(__name__)

OUR_PACKAGES = ("sameline", "adapters", "gateway", "agent", "memory")
_LIBRARY_FOLDERS = tuple({sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")})


def configure_logs(settings: TelemetrySettings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    for package in OUR_PACKAGES:
        logging.getLogger(package).setLevel(level)
    if level > logging.DEBUG:  # It warns of every try at a store that is down, which Sameline reports once.
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    logging.captureWarnings(True)
    # A line that cannot be written would be printed raw, values and all.
    logging.raiseExceptions = False


def source_of(record: logging.LogRecord) -> str:
    """One of our modules, or else the top of a library's or an agent's logger."""
    package = record.name.partition(".")[0]
    return record.name if package in OUR_PACKAGES else package


class Formatter(logging.Formatter):
    def __init__(self, settings: TelemetrySettings) -> None:
        super().__init__()
        self._as_json = settings.log_format == "json"
        self._in_full = settings.log_level == "debug"

    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, Any] = dict(getattr(record, "fields", {}))
        message = record.getMessage() if self._in_full or not _from_a_library(record) else _without_values(record)
        if record.exc_info and (error := record.exc_info[1]):
            fields["error"] = self.formatException(record.exc_info) if self._in_full else where(error)
        if self._as_json:
            at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            head = {"time": at, "level": record.levelname.lower(), "logger": source_of(record), "message": message}
            return json.dumps(head | fields, default=str)
        details = (f"{name}={value}" for name, value in fields.items())
        return " ".join([self.formatTime(record), record.levelname, message, *details])


def _from_a_library(record: logging.LogRecord) -> bool:
    """An agent's own tools are the operator's, and log as they please."""
    return record.name.partition(".")[0] not in OUR_PACKAGES and record.pathname.startswith(_LIBRARY_FOLDERS)


def _without_values(record: logging.LogRecord) -> str:
    """A message with arguments is a template. Any other may have had its values written in already."""
    said = str(record.msg).strip() if record.args else "(SAMELINE_LOG_LEVEL=debug shows the message)"
    return f"{source_of(record)}, {record.filename}:{record.lineno}: {said}"


class LogLines(Observer):
    def turn(self, report: TurnReport) -> None:
        if log.isEnabledFor(logging.DEBUG):
            stages = {f"{stage.name}_ms": round((stage.end - stage.start) * 1000) for stage in report.stages}
            fields = {"conversation": report.conversation, "number": report.number, "gate": report.gate}
            log.debug("A turn ended.", extra={"fields": fields | stages})

    def ended(self, ending: ConversationEnded) -> None:
        log.info("A conversation ended.", extra={"fields": asdict(ending)})
