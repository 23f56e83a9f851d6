import pytest

from agent.definition.model import load_definition
from memory.errors import SetupError

HEAD = "from typing import Annotated, Literal\nfrom sameline import Ask, Digits\nfrom sameline import tool\n"


@pytest.fixture
def load(tmp_path):
    def load_folder(yaml="name: cafe\n", **files):
        for name, text in {"agent_yaml": yaml, **files}.items():
            (tmp_path / name.replace("_", ".")).write_text(text, "utf-8")
        return load_definition(tmp_path)

    return load_folder


def test_a_name_is_enough(load):
    definition = load()
    assert (definition.name, definition.tools, definition.knowledge) == ("cafe", (), ())
    assert (definition.country, definition.timezone.key, definition.language) == ("GB", "Europe/London", "en")
    assert "AI" in definition.greeting
    assert definition.recall.threshold == 0.75


def test_a_whole_folder(load):
    definition = load(
        "\ufeffname: cafe\r\ngreeting: Yes\r\ncountry: NO\r\nknowledge: faq.csv\r\nvocabulary: [Kaffebar]\r\nvoice:\r\n"
        "recall: {threshold: 0.8}\r\nmemory: {log_days: 7}\r\n",
        faq_csv="question,answer\nOpen?,Always.\n",
        prices_py="LATTE = 3\n",
        tools_py=HEAD
        + "from . import prices\n@tool\ndef order(drink: Annotated[Literal['latte'], Ask('Which?')]): ...\n",
    )
    assert definition.greeting == "Yes. I'm an AI assistant."
    assert (definition.country, definition.timezone.key) == ("NO", "Europe/Oslo")
    assert (definition.recall.threshold, definition.memory.log_days) == (0.8, 7)
    assert [tool.name for tool in definition.tools] == ["order"]
    assert [passage.text for passage in definition.knowledge] == ["Always."]
    assert definition.vocabulary == ("Kaffebar", "latte")
    assert {definition.greeting, "Which?"} <= set(definition.fixed_phrases)


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("", "line 1: `name` is missing"),
        ("nmae: cafe", "line 1: `nmae` is not a known key. Did you mean `name`?"),
        (
            "name: cafe\nrecall:\n  treshold: 1",
            "line 3: `recall.treshold` is not a known key. Did you mean `threshold`?",
        ),
        ("name: cafe\nxyzzy: 1", "line 2: `xyzzy` is not a known key. The keys here are name, greeting"),
        ("name: cafe\ngreeting: Hello: there", "line 2: this is not valid YAML"),
        ("name: cafe\ngreeting: 'Hello\nvoice: x\n", "line 2: this is not valid YAML"),
        ("name: cafe\n\nname: bar", "line 3: `name` is already set on line 1"),
        ("name: My Cafe!", "as in my-cafe"),
        ("name: cafe\ngreeting: [a, b]", "line 2: `greeting` cannot be a list"),
        ("name: cafe\nrecall: yes", "line 2: `recall` cannot be 'yes'. Put indented"),
        ("name: cafe\nrecall:\n  threshold: high", "line 3: `recall.threshold` cannot be 'high'"),
        ("name: cafe\ntimezone: europe/londn", "Did you mean `Europe/London`?"),
        ("name: cafe\ncountry: England", "ISO 3166"),
        (
            "name: cafe\nknowledge:\n  - faq.csv\n  - fqa.csv",
            "line 4: .*fqa.csv does not exist. Did you mean `faq.csv`?",
        ),
        ("name: cafe\ntools: mine.py", "line 2: .*mine.py does not exist"),
        ("- name: cafe", "must hold `key: value` lines"),
        ("name: &a [*a]", "refers to itself"),
    ],
)
def test_a_wrong_agent_file_names_the_line_and_the_fix(load, yaml, message):
    with pytest.raises(SetupError, match="agent.yaml.*" + message.replace("?", r"\?")) as refusal:
        load(yaml, faq_csv="question,answer\nOpen?,Always.\n")
    assert "\n" not in str(refusal.value)


def test_yaml_that_was_pasted_from_a_web_page(load):
    assert load("name:\xa0cafe\nrecall:\n\xa0\xa0threshold:\xa00.8\n").recall.threshold == 0.8


def test_aliases_cannot_unfold_without_limit(load):
    levels = [f"l{level}: &l{level} [{', '.join([f'*l{level - 1}'] * 10)}]" for level in range(1, 10)]
    with pytest.raises(SetupError, match="over 50,000 values"):
        load("\n".join(["l0: &l0 x", *levels]))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def broken(:\n", "line 4: invalid syntax"),
        ("\nimport no_such_library\n", "line 5: ModuleNotFoundError.*Install it"),
        ("import prices\n", "line 4: .*Write `from . import prices`"),
        ("raise SystemExit(1)\n", "line 4: SystemExit"),
        ("@tool\ndef a(size): ...\n", "line 4: the tool a does not say what size is"),
        ("@tool\ndef a(x: dict[str, int]): ...\n", "line 4: the tool a gives x a type that a customer cannot say"),
        ("@tool\ndef a(x: Annotated[int, Digits(6)]): ...\n", "Digits goes on a str"),
        ("@tool\ndef a(x: 'Missing'): ...\n", "line 4: .*Missing.*Import it"),
        ("@tool\ndef a(*rest: str): ...\n", "plain name"),
        ("@tool(examples='one')\ndef a(): ...\n", "not a list of sentences"),
        ("@tool(exmaples=[])\ndef a(): ...\n", "line 4: TypeError.*exmaples"),
        ("@tool\ndef a(): ...\n@tool\ndef a(): ...\n", "line 7: a tool called a is already on line 5"),
        ("@tool\ndef a(): ...\n@tool(name='a')\ndef b(): ...\n", "line 7: a tool called a is already on line 5"),
    ],
)
def test_a_wrong_tool_names_the_line_and_the_fix(load, source, message):
    with pytest.raises(SetupError, match=f"tools.py.*{message}"):
        load(tools_py=HEAD + source, prices_py="")


def test_a_missing_folder_or_file(tmp_path):
    with pytest.raises(SetupError, match="is not a folder"):
        load_definition(tmp_path / "nowhere")
    (tmp_path / "agent.yml").touch()
    with pytest.raises(SetupError, match=r"Rename agent\.yml"):
        load_definition(tmp_path)
