"""The results as JUnit XML: a suite for each file, and a test for each scenario."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, indent

from sameline.evaluation.judge import Verdict
from sameline.evaluation.reports.markup import add


def write_junit(path: Path, tenant: str, verdicts: Sequence[Verdict]) -> None:
    root = Element("testsuites", _counts(verdicts), name=tenant)
    for file, group in groupby(verdicts, lambda verdict: verdict.case.file):
        suite = add(root, "testsuite", name=file, **_counts(of_file := list(group)))
        for verdict in of_file:
            case, classname = verdict.case, f"{tenant}.{Path(file).stem}"
            seconds = round(max((each.seconds for each in verdict.transcripts), default=0), 1)
            test = add(suite, "testcase", name=case.scenario.name, classname=classname, time=seconds)
            test.attrib |= {"file": file, "line": str(case.line)}
            if problems := "\n".join(map(str, verdict.problems)):
                add(test, "failure", problems, message=problems.partition("\n")[0])
            elif not verdict.transcripts:
                add(test, "skipped", message="None of its channels was run.")
    indent(root)
    ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _counts(verdicts: Sequence[Verdict]) -> dict[str, str]:
    failures, skipped = sum(bool(each.problems) for each in verdicts), sum(not each.transcripts for each in verdicts)
    return {"tests": str(len(verdicts)), "failures": str(failures), "errors": "0", "skipped": str(skipped)}
