"""The results as one page, with the channels side by side. It has no script, and loads only its own recordings."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

import numpy as np
import soundfile

from sameline.evaluation.judge import Verdict, describe_calls, describe_gate
from sameline.evaluation.normalise import words_of
from sameline.evaluation.reports.markup import add
from sameline.evaluation.transcript import ObservedTurn, Transcript
from sameline.testing.callers.audio import RATE, silence

RECORDINGS = "recordings"


class HtmlReport:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._recordings = count(1)

    def write(self, title: str, summary: Sequence[str], verdicts: Sequence[Verdict]) -> None:
        """Failures come first, and open."""
        for old in self._path.parent.glob(f"{RECORDINGS}/turn-*.flac"):
            old.unlink()
        page = Element("html", lang="en")
        head, body = add(page, "head"), add(page, "body")
        add(head, "meta", charset="utf-8")
        add(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
        add(head, "title", title)
        add(head, "style", Path(__file__).with_name("report.css").read_text("utf-8"))
        add(body, "h1", title)
        for line in summary:
            add(body, "p", line)
        for verdict in sorted(verdicts, key=lambda verdict: not verdict.problems):
            self._scenario(body, verdict)
        self._path.write_text(f"<!doctype html>\n{tostring(page, 'unicode', method='html')}\n", "utf-8")

    def _scenario(self, body: Element, verdict: Verdict) -> None:
        case, transcripts = verdict.case, verdict.transcripts
        outcome = "failed" if verdict.problems else "passed" if transcripts else "skipped"
        section = add(body, "details", **({"open": ""} if verdict.problems else {}))
        heading = add(section, "summary")
        add(heading, "b", outcome, class_=outcome).tail = " "
        add(heading, "span", case.scenario.name).tail = " "
        add(heading, "small", f"{case.file}, line {case.line}; evidence: {case.scenario.evidence}")
        for problem in verdict.problems:
            add(section, "p", str(problem), class_="problem")
        table = add(add(section, "div", class_="scrolls"), "table")
        top, greetings = add(table, "tr"), add(table, "tr")
        add(top, "th", "Customer", scope="col")
        add(greetings, "th", "(greeting)", scope="row")
        for transcript in transcripts:
            add(top, "th", transcript.channel.replace("_", " ").capitalize(), scope="col")
            add(greetings, "td", transcript.greeting)
        for index, turn in enumerate(case.scenario.turns):
            row = add(table, "tr")
            add(row, "th", f"{index + 1}. {turn.say}", scope="row")
            for transcript in transcripts:
                wrong = any(one.turn == index and one.channel in (None, transcript.channel) for one in verdict.problems)
                self._cell(add(row, "td", class_="wrong" if wrong else ""), transcript, index)

    def _cell(self, cell: Element, transcript: Transcript, index: int) -> None:
        """The turn, after any exchanges that led up to it and were not part of the scenario."""
        if index > len(transcript.turns):
            return
        turns_passed = 0
        for exchange in transcript.exchanges:
            if turns_passed == index:
                if exchange.turn is None:
                    aside = add(cell, "details")
                    add(aside, "summary", f"Beforehand: {exchange.said}")
                    self._exchange(aside, exchange)
                else:
                    self._exchange(cell, exchange)
            turns_passed += exchange.turn is not None

    def _exchange(self, parent: Element, exchange: ObservedTurn) -> None:
        if words_of(exchange.understood) != words_of(exchange.said):
            add(parent, "small", f"Logged as: {exchange.understood}")
        add(parent, "p", exchange.answer)
        if exchange.attached:
            add(parent, "small", f"Attached: {', '.join(exchange.attached)}")
        if exchange.calls:
            add(parent, "code", describe_calls(exchange.calls))
        gate = exchange.gate
        evidence = ", ".join(gate.evidence).replace("_", " ") or "no evidence"
        add(parent, "small", f"Gate {describe_gate(gate)}; {gate.confidence:.2f}, from {evidence}")
        if recording := exchange.recording:
            if recording.words is not None and words_of(recording.words) != words_of(exchange.answer):
                add(parent, "small", f"Sounded like: {recording.words}")
            name = f"{RECORDINGS}/turn-{next(self._recordings)}.flac"
            (file := self._path.parent / name).parent.mkdir(exist_ok=True)
            soundfile.write(file, np.concatenate([recording.line, silence(0.5), recording.reply]), RATE)
            add(parent, "audio", src=name, controls="", preload="none")
