"""`sameline eval` as a user runs it, against a gateway in which two adapters have been given rules of their own."""

import subprocess
from textwrap import indent
from xml.etree import ElementTree

import pytest

from sameline.authoring.templates import write_agent
from sameline.testing.gateway_process import environment, sameline_command
from tests.support.programs import free_port

# As sitecustomize.py, this runs first in the gateway's process, and so can change the real adapters.
PLANTED = """
from dataclasses import replace

from adapters.web.chat import socket as webchat
from adapters.phone.twilio.line import TwilioLine

_reply, _play = webchat._Visitor._reply, TwilioLine.play


def dogs_only_outside(self, reply, **options):
    _reply(self, replace(reply, text=reply.text.replace("inside and out", "outside")), **options)


async def silence_for_known_callers(self, pcm):
    await _play(self, bytes(len(pcm)) if self._admission.arrival.clues else pcm)


webchat._Visitor._reply, TwilioLine.play = dogs_only_outside, silence_for_known_callers
"""

SCENARIOS = """
customer:
  records: [{reference: A-17, kind: order, summary: a birthday cake}]
scenarios:
  - name: order
    turns:
      - {say: I would like a large tea please., tool: order_drink, arguments: {size: large}, must_say: £4}
  - name: verified
    evidence: verified
    channels: [web_chat, messaging, email]
    turns:
      - {say: "What did I order last time?", must_say: birthday cake, gate: open}
  - name: dogs
    channels: [web_chat, messaging, email]
    turns:
      - say: Are dogs allowed?
  - name: known
    evidence: recognised
    turns:
      - say: What are your opening hours?
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eval")
    write_agent(folder / "cafe", "cafe", None)
    (folder / "cafe/scenarios/basics.yaml").write_text(SCENARIOS)
    return folder


def test_rules_planted_in_adapters_are_caught_and_the_rest_agree(folder, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nif 'serve' in sys.orig_argv:\n{indent(PLANTED, '    ')}")
    # The user's own stores and carriers: nothing listens there, so a run that used them would fail.
    nowhere = f"127.0.0.1:{free_port()}"
    live = {"DATABASE_URL": f"postgresql://{nowhere}/live", "TWILIO_BASE_URL": f"http://{nowhere}"}
    command = sameline_command("eval", "cafe")
    planted = environment(live) | {"PYTHONPATH": str(tmp_path)}
    run = subprocess.run(command, cwd=folder, env=planted, capture_output=True, text=True, timeout=500)
    assert run.returncode == 1, run.stderr

    cases = ElementTree.parse(folder / "eval-results/junit.xml").iter("testcase")
    failures = {case.get("name"): case.findtext("failure") for case in cases}
    assert (failures["order"], failures["verified"]) == (None, None), run.stdout
    assert failures["dogs"].splitlines() == [
        "turn 1: the answers differ.",
        '  web_chat: "Yes, dogs are welcome outside."',
        '  messaging, email: "Yes, dogs are welcome inside and out."',
    ]
    assert failures["known"].startswith("phone, turn 1: the agent said")
    assert failures["known"].endswith('but the caller heard ""')
    assert "FAILED dogs (cafe/scenarios/basics.yaml, line 13)" in run.stdout
    assert "2 of 4 scenarios passed on phone, web_chat, messaging, email" in run.stdout
    assert "recordings/turn-1.flac" in (folder / "eval-results/report.html").read_text()
    assert (folder / "eval-results/recordings/turn-1.flac").stat().st_size
    assert sorted(path.name for path in folder.iterdir()) == ["cafe", "eval-results"]
