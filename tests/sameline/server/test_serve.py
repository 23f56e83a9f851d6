"""Each way in which a start can fail is one line, and leaves nothing running."""

import socket
import subprocess

import pytest

from sameline.testing.gateway_process import environment, sameline_command
from tests.support.programs import free_port


def refusal(folder, *arguments, **settings):
    command = sameline_command("serve", "--sip-port", "0", "--port", "0", *map(str, arguments))
    run = subprocess.run(command, env=environment(settings), cwd=folder, capture_output=True, text=True, timeout=180)
    assert run.returncode == 1
    (line,) = run.stderr.strip().splitlines()
    return line


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: address already in use" in refusal(tmp_path, "--port", port)


def test_a_wrong_setting(tmp_path):
    assert "SAMELINE_MAX_CALLS" in refusal(tmp_path, MAX_CALLS="many")


def test_two_agents_of_one_name(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "agent.yaml").write_text("name: cafe\n")
    assert "both have the name cafe" in refusal(tmp_path, "a", "b")


@pytest.mark.parametrize(
    ("setting", "value", "said"),
    [
        ("DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:{port}/db", "Postgres"),
        ("VOICE", "./nowhere.onnx", "nowhere"),
    ],
)
def test_a_store_or_a_model_that_cannot_be_had(tmp_path, setting, value, said):
    line = refusal(tmp_path, **{setting: value.format(port=free_port())})
    assert said in line
    assert "hunter2" not in line


def test_a_weak_secret_with_a_public_address(tmp_path):
    line = refusal(tmp_path, PUBLIC_URL="https://agent.example.com", ADMIN_TOKEN="hunter2")
    assert "SAMELINE_ADMIN_TOKEN has fewer than 16 characters" in line
    assert "hunter2" not in line
