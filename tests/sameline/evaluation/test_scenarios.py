import json

import pytest
from typer.testing import CliRunner

from agent.definition.model import load_definition
from memory.errors import SetupError
from sameline.authoring.templates import write_agent
from sameline.cli.main import app
from sameline.evaluation.planning import plan_for
from sameline.evaluation.scenarios import load_scenarios

HEAD = "scenarios:\n  - name: One\n"
TURN = HEAD + "    turns:\n      - say: Hello\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_agent(tmp_path / "cafe", "cafe", None)
    return tmp_path / "cafe"


def load(folder, text):
    (folder / "scenarios/mine.yml").write_text(text)
    return load_scenarios(folder, load_definition(folder))


@pytest.mark.parametrize(
    ("text", "line", "fix"),
    [
        ("", 1, "under `scenarios` or `simulations`"),
        ("- name: One", 1, "such as `scenarios: ...`"),
        ("scenarios:\n  name: One", 1, "Make it a list"),
        (HEAD, 2, "`turns` is missing"),
        (HEAD + "    turns: []", 3, "`turns` is empty"),
        (HEAD + "    turns:\n      - Hello", 4, "Put indented `key: value` lines"),
        (HEAD + "    turns:\n      - say: {mobile}", 4, "Put quotes round"),
        (HEAD + "    turns:\n      - say: '?'", 4, "at least one word"),
        (HEAD + "    turns:\n      - say: '{mobil}'", 4, "Did you mean `mobile`?"),
        (HEAD + "    turns:\n      - say: '{postcode}'", 4, "Add `postcode:`"),
        (TURN + "        mustsay: Hi", 5, "Did you mean `must_say`?"),
        (TURN + "        must_say:\n          - Hi\n          - '{code}'", 7, "only be said by the customer"),
        (TURN + "        must_say: [£2,150]", 5, "Put quotes round"),
        (TURN + "        gate: closed", 5, "'open' or 'shut'"),
        (TURN + "        tool: order_drnk", 5, "Did you mean `order_drink`?"),
        (TURN + "        arguments: {size: large}", 5, "Name one with `tool:`"),
        (TURN + "        tool: order_drink\n        arguments: {sise: large}", 6, "Did you mean `size`?"),
        (TURN + "        tool: order_drink\n        arguments: {size: huge}", 6, "Use one of small, large"),
        (TURN + "    evidence: verified", 5, "Add `customer:"),
        (TURN + "    channels: [phone, fax]", 5, "'messaging' or 'email'"),
        (TURN + "    varies: '('", 5, "regular expression"),
        (TURN + "    customer: {}\n    evidence: signed_in\n    channels: phone", 7, "Use `evidence: verified`"),
        ("simulations:\n  - name: One", 2, "`goal` is missing"),
        (
            "simulations:\n  - name: One\n    goal: Tea\n    calls:\n      - tool: order",
            5,
            "Did you mean `order_drink`?",
        ),
        (TURN.replace("One", "An order"), 2, "scenarios/basics.yaml has a scenario of this name"),
    ],
)
def test_a_wrong_scenario_names_the_file_the_line_and_the_fix(folder, text, line, fix):
    with pytest.raises(SetupError) as refusal:
        load(folder, text)
    assert str(refusal.value).startswith(f"{folder}/scenarios/mine.yml, line {line}: ")
    assert fix in str(refusal.value)


def test_a_scenario_takes_the_files_customer_and_signing_in_is_for_web_chat(folder):
    case = load(folder, "customer: {name: Sam Taylor}\n" + TURN + "    evidence: signed_in")[-1]
    assert (case.file, case.line) == ("scenarios/mine.yml", 3)
    assert (case.scenario.customer.name, case.scenario.channels) == ("Sam Taylor", ("web_chat",))


def test_only_the_users_models_and_engines_reach_the_scratch_gateway(folder, monkeypatch):
    (folder.parent / "my.onnx").touch()
    (folder.parent / ".env").write_text(
        "SAMELINE_LLM_MODEL=anyone\nSAMELINE_CAFE__LLM_MODEL=ours\nSAMELINE_LLM_API_KEY=key\nSAMELINE_VOICE=my.onnx\n"
        'SAMELINE_STT_OPTIONS={"a": 1}\nSAMELINE_DATABASE_URL=postgresql://127.0.0.1/live\nSAMELINE_TWILIO_AUTH_TOKEN=x\n'
    )
    monkeypatch.setenv("SAMELINE_SMTP_URL", "smtp://127.0.0.1:25")
    plan = plan_for(folder, [], "", None, 1)
    assert json.loads(plan.settings.pop("STT_OPTIONS")) == {"a": 1}
    assert plan.settings == {"LLM_MODEL": "ours", "LLM_API_KEY": "key", "VOICE": str(folder.parent / "my.onnx")}
    assert plan.compare == "figures"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "is not a folder"),
        (["cafe", "--only", "xyzzy"], "None of the 5 scenarios"),
        (["cafe", "--out", "cafe/faq.csv"], "Try another --out"),
    ],
)
def test_a_run_that_cannot_start_exits_with_2(folder, arguments, message):
    result = CliRunner().invoke(app, ["eval", *arguments])
    assert result.exit_code == 2
    assert message in result.stderr
