"""Simulated customers, as a user runs them. The LLM that plays the customer is scripted at the wire."""

import asyncio
import subprocess
from xml.etree import ElementTree

from sameline.authoring.templates import write_agent
from sameline.testing.gateway_process import environment, sameline_command

SIMULATIONS = """
simulations:
  - name: tea
    goal: Order a large tea.
    manner: Curt.
    runs: 3
    pass_rate: 0.6
    calls: [{tool: order_drink, arguments: {drink: tea, size: large}}]
    records: [{kind: order, summary: large tea}]
"""


async def test_runs_are_judged_by_their_calls_and_records_and_give_a_pass_rate(tmp_path, llm):
    write_agent(tmp_path / "cafe", "cafe", None)
    (tmp_path / "cafe/scenarios/basics.yaml").write_text(SIMULATIONS)
    right = ['Customer: "One tea, please"\nAssistant: Which size?', "Large", "Thanks. [END]", "[END]"]
    wrong, twice = ["A small tea, please", "[END]"], ["A large tea, please", "Can I get a large latte?", "[END]"]
    for line in (*right, *wrong, *twice):
        llm.script(line)
    settings = environment({"LLM_CUSTOMER_BASE_URL": llm.url, "LLM_CUSTOMER_MODEL": "player"})
    command = sameline_command("eval", "cafe", "--jobs", "1")
    run = await asyncio.to_thread(subprocess.run, command, cwd=tmp_path, env=settings, capture_output=True, text=True)
    assert run.returncode == 1, run.stderr
    assert "tea: 1 of 3 runs passed (33%)." in run.stdout
    [case] = ElementTree.parse(tmp_path / "eval-results/junit.xml").iter("testcase")
    assert case.findtext("failure").splitlines() == [
        "1 of 3 runs passed (33%), and 60% must.",
        'run 2, web_chat: order_drink(drink="tea", size="large") must run, '
        'but there was order_drink(size="small", drink="tea").',
        'run 2, web_chat: order_drink(size="small", drink="tea") ran, and is not among `calls` or `may_call`.',
        "run 2, web_chat: a record of the kind order that says large tea must be stored, "
        'but there was order "a small tea".',
        'run 3, web_chat: order_drink(size="large", drink="latte") ran, and is not among `calls` or `may_call`.',
    ]
    part, so_far = (message["content"] for message in llm.requests[1]["messages"])
    assert "Order a large tea." in part and "Curt." in part
    assert "Customer: One tea, please\nAssistant: Small or large?\n</text>" in so_far
    assert "tea, run 3" in (tmp_path / "eval-results/report.html").read_text()
