"""The runtime and the Streamlit flags that `reverie` passes to the server."""

import socket
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

import explorer
from explorer.cli.main import main
from explorer.cli.shared_server import ALL_INTERFACES, MAX_SESSION_TOKENS, SharedServer
from explorer.hosts.live.server_process import find_free_port
from explorer.runtime.config import ServerConfig
from reverie.data import Run, Saved, built_in


@pytest.fixture(autouse=True)
def serve(tmp_path, monkeypatch):
    """Replace the server with a mock, and work in a temporary directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "explorer.hosts.streamlit.server", module := Mock())
    return module.serve


def write_lesson(path):
    source = next(Path(explorer.__file__).parent.rglob("01-memorising.toml")).read_text("utf-8")
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(source, "utf-8")
    return source


def test_serve_without_arguments_uses_default_config(serve):
    assert main([]) == 0
    runtime, flags = serve.call_args.args
    assert (runtime.config, flags) == (ServerConfig(), [])


def test_serve_with_facts_file_sets_initial_run(serve):
    Path("sums.txt").write_text("1+2=3\n")
    assert main(["sums.txt", "--epochs=2", "--port=9000", "--no-browser"]) == 0
    runtime, flags = serve.call_args.args
    assert runtime.config.initial_run.run.steps == 10
    assert sorted(flags) == ["--server.headless=true", "--server.port=9000"]


def test_serve_with_questions_file_passes_its_content(serve):
    Path("quiz.txt").write_bytes(content := b"1+2=\n2+2=\n")
    assert main(["quiz.txt"]) == 0
    assert serve.call_args.args[0].config == ServerConfig(questions_file=("quiz.txt", content))


def test_serve_with_lesson_names_it_by_stem(serve):
    source = write_lesson("week1.toml")
    assert main(["--lesson=week1.toml"]) == 0
    assert serve.call_args.args[0].config.lessons == {"own-week1": source}


def test_serve_with_two_lessons_of_same_stem_is_refused(serve, capsys):
    write_lesson("spring/week1.toml")
    write_lesson("autumn/week1.toml")
    assert main(["--lesson=spring/week1.toml", "--lesson=autumn/week1.toml"]) == 1
    assert "have the same name, 'week1'" in capsys.readouterr().err
    serve.assert_not_called()


def test_serve_with_host_flag_lowers_limits(serve, capsys):
    assert main(["--host", "--address=127.0.0.1", f"--port={find_free_port()}"]) == 0
    runtime, flags = serve.call_args.args
    assert runtime.config == ServerConfig(max_tokens=1_200_000, max_shared_tokens=3_600_000)
    assert {"--server.address=127.0.0.1", "--server.maxUploadSize=5"} <= set(flags)
    assert "Only this computer" in capsys.readouterr().err


@pytest.mark.parametrize("is_shared", [False, True])
def test_serve_with_run_over_token_limit_is_refused(serve, capsys, is_shared):
    Saved(Run(built_in("clock_addition", 150), epochs=100)).save("long.reverie")
    flags = ["--host", "--address=127.0.0.1", f"--port={find_free_port()}"] if is_shared else []
    assert main(["long.reverie", *flags]) == 1
    assert "10,000,000 tokens" in capsys.readouterr().err
    serve.assert_not_called()


def test_serve_with_host_flag_on_used_port_fails_before_announcement(capsys):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert main(["--host", "--address=127.0.0.1", f"--port={listener.getsockname()[1]}"]) == 1
    errors = capsys.readouterr().err
    assert "another --port" in errors
    assert "Serving" not in errors


def test_shared_server_config_with_long_run_fits_run_and_has_public_url(monkeypatch):
    entries = [SimpleNamespace(ip=ip) for ip in ("127.0.0.1", ("::1", 0, 0), "192.0.2.7")]
    monkeypatch.setattr("ifaddr.get_adapters", lambda: [SimpleNamespace(ips=entries)])
    run = Run(built_in("clock_addition", 50), epochs=100)
    config = SharedServer(ALL_INTERFACES, 8501).apply_limits(ServerConfig(Saved(run)))
    assert config.max_tokens == run.steps > MAX_SESSION_TOKENS
    assert config.public_url == "http://192.0.2.7:8501"
