import pytest

from agent.definition.model import agent_file, load_definition
from sameline.authoring.steering import in_python, in_yaml

TOOLS = """from sameline import Next, Reply, Retry, tool
FULL = "We're full. Which other day?"
@tool(name="book")
def reserve(day: str, party_size: int):
    {line}
"""
HTTP = """name: shop
http_tools:
  - name: book
    description: Book.
    url: http://localhost/book
    arguments: {day: date}
    """


@pytest.mark.parametrize(
    ("line", "argument"),
    [
        ('return "We are full. Which other day would suit?"', "day"),
        ('return f"No table for {party_size}. What size could you do?"', "party_size"),
        ('return "Booked." if day else Reply("Sorry. " + FULL)', "day"),
        ('return "Booked for that day. What else can I do?"', None),
        ('return "Is that the right day?"', None),
        ('raise Retry("day", FULL)', None),
        ('return Reply(FULL, next=Next("book"))', None),
        ("day = day + day; return day", None),
    ],
)
def test_a_returned_question_about_an_argument_is_a_warning(tmp_path, line, argument):
    (tmp_path / "agent.yaml").write_text("name: shop")
    (file := tmp_path / "tools.py").write_text(TOOLS.replace("{line}", line))
    findings = list(in_python(load_definition(tmp_path).tools, file))
    assert len(findings) == bool(argument)
    for finding in findings:
        assert "line 5" in finding.text and f'raise Retry("{argument}"' in finding.text and not finding.mistake


@pytest.mark.parametrize(
    ("line", "told", "mistake"),
    [
        ("say_if_status: {409: Full. Which other day?}", "`retry: day`", False),
        ("next: boko", "no tool called boko. Did you mean `book`?", True),
        ("outcomes: [{if: {status: 200}, say: OK., next: {tool: book, values: {dya: x}}}]", "called dya", True),
        ("outcomes: [{if: {status: 409}, say: Which other day?, retry: day}]", None, None),
        ("next: {tool: book, values: {day: '{day}'}}", None, None),
    ],
)
def test_the_same_in_yaml_and_a_next_that_leads_nowhere(tmp_path, line, told, mistake):
    (tmp_path / "agent.yaml").write_text(HTTP + line)
    findings = list(in_yaml(load_definition(tmp_path).tools, agent_file(tmp_path), all_bound=True))
    assert [(told in each.text, "line 7" in each.text, each.mistake) for each in findings] == [
        (True, True, mistake)
    ] * bool(told)
