"""Registries, plug-in files and entry points."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.harness import ROOT
from explorer.cli.main import SUBCOMMAND_MODULES, main
from explorer.runtime.runtime import Runtime
from reverie import PluginError, Reverie, ReverieError, load_plugin, register_binding_rule
from reverie.core.binding_rules import BINDING_RULES
from reverie.core.plugins import get_plugin_files, guard_plugin, isolate_plugins
from reverie.data import Change, FactSet, Run

pytestmark = pytest.mark.usefixtures("plugin_scope")

RULE_SOURCE = """import reverie
reverie.register_binding_rule({name!r}, lambda tokens: {key})
"""
FIRST_TOKEN_RULE = RULE_SOURCE.format(name="first", key="tokens[:1]")


@pytest.fixture(autouse=True)
def create_input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sums.txt").write_text("1+2=3\n2+2=4\n")
    Path("first.py").write_text(FIRST_TOKEN_RULE)


@pytest.fixture
def install_entry_points(tmp_path, monkeypatch):
    """Returns a function that installs a distribution with an entry point for each source."""
    module_names = []

    def install(attribute="", **sources):
        metadata_directory = tmp_path / "example-1.dist-info"
        metadata_directory.mkdir()
        (metadata_directory / "METADATA").write_text("Name: example\nVersion: 1\n")
        lines = ["[reverie.plugins]"]
        for name, source in sources.items():
            module_names.append(f"example_{name}")
            (tmp_path / f"example_{name}.py").write_text(source)
            lines.append(f"{name} = example_{name}{attribute}")
        (metadata_directory / "entry_points.txt").write_text("\n".join(lines))
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    for name in module_names:
        sys.modules.pop(name, None)


@pytest.mark.parametrize("name", ["", "a,b", "<b>", " a", "a\n", "a" * 41, None])
def test_register_with_malformed_name_is_refused(name):
    with pytest.raises(ReverieError, match="The name of a binding rule must be"):
        register_binding_rule(name, tuple)


@pytest.mark.parametrize("name", ["none", "Auto"])
def test_register_with_reserved_name_is_refused(name):
    with pytest.raises(PluginError, match="which settings reserve"):
        register_binding_rule(name, tuple)


def test_register_with_built_in_name_is_refused():
    built_in = BINDING_RULES.get("sorted")
    with pytest.raises(PluginError, match='"sorted" is built in'):
        register_binding_rule("sorted", tuple)
    assert BINDING_RULES.get("sorted") is built_in


def test_register_same_name_again_leaves_no_stale_cached_model():
    models = Runtime().models
    register_binding_rule("mine", tuple)
    run = Change(settings={"slot_binding_rule": "mine"}).apply(Run.of(FactSet.of("A", ["1+2=3"])))
    assert models.get_or_train(run).model.predict("2 + 1 =").basis != "mirrored"
    register_binding_rule("mine", lambda tokens: tuple(sorted(tokens)))
    assert models.get_or_train(run).model.predict("2 + 1 =").basis == "mirrored"
    assert run.train().predict("2 + 1 =").basis == "mirrored"


def test_guard_plugin_when_nested_keeps_the_inner_name():
    with (
        pytest.raises(PluginError, match=r'^The law "inner" raised KeyError') as caught,
        guard_plugin("learner", "outer"),
        guard_plugin("law", "inner"),
    ):
        raise KeyError(1)
    assert isinstance(caught.value.__cause__, KeyError)


def test_load_plugin_that_raises_registers_nothing():
    Path("broken.py").write_text(f"{FIRST_TOKEN_RULE}1 / 0\n")
    with pytest.raises(PluginError, match=r"ZeroDivisionError.*\(broken.py, line 3\)"):
        load_plugin("broken.py")
    assert "first" not in BINDING_RULES.get_names()
    assert get_plugin_files() == ()


def test_entry_point_loads_only_when_a_name_is_missing(install_entry_points):
    install_entry_points(first=FIRST_TOKEN_RULE)
    assert main(["ask", "sums.txt", "1 + 2 =", "--slot-binding-rule=cyclic"]) == 0
    assert "example_first" not in sys.modules
    assert Reverie(slot_binding_rule="first").templates[0].binding_rule == "first"


def test_entry_point_that_names_a_function_is_called(install_entry_points):
    source = "import reverie\ndef register(): reverie.register_binding_rule('late', tuple)"
    install_entry_points(":register", late=source)
    assert "late" in BINDING_RULES.get_names()


def test_entry_point_that_raises_is_reported_and_the_rest_load(install_entry_points, caplog):
    install_entry_points(broken="import missing_library", first=FIRST_TOKEN_RULE)
    assert "first" in BINDING_RULES.get_names()
    with pytest.raises(PluginError, match=r'"other" is not loaded.*entry point "broken"'):
        BINDING_RULES.get("other")
    [message] = caplog.messages
    assert '"broken"' in message
    assert "missing_library" in message


def test_entry_point_does_not_replace_an_explicit_registration(install_entry_points):
    install_entry_points(first=FIRST_TOKEN_RULE)
    register_binding_rule("first", tuple)
    BINDING_RULES.get_names()
    assert BINDING_RULES.get("first").key_function is tuple


def test_entry_point_loaded_during_a_failing_file_stays_registered(install_entry_points):
    install_entry_points(first=FIRST_TOKEN_RULE)
    Path("broken.py").write_text("import reverie\nreverie.Reverie(slot_binding_rule='missing')")
    with pytest.raises(PluginError, match='"missing" is not loaded'):
        load_plugin("broken.py")
    assert "first" in BINDING_RULES.get_names()


def test_isolate_plugins_without_entry_points_hides_them_until_exit(install_entry_points):
    install_entry_points(first=FIRST_TOKEN_RULE)
    assert "first" in BINDING_RULES.get_names()
    with isolate_plugins(use_entry_points=False):
        assert "first" not in BINDING_RULES.get_names()
    assert "first" in BINDING_RULES.get_names()


def test_ask_without_plugins_imports_no_loading_machinery():
    script = (
        "import sys; from explorer.cli.main import main; main(['ask', sys.argv[1], '1 + 2 =']); "
        "print({'importlib.metadata', 'cloudpickle', 'reverie.experiments'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", script, Path("sums.txt").resolve()]
    assert subprocess.check_output(command, cwd=ROOT, text=True).splitlines()[-1] == "set()"


@pytest.mark.parametrize("command", [[], *([name] for name in SUBCOMMAND_MODULES)], ids=str)
def test_plugin_flag_on_each_command_loads_and_is_documented(command, capsys):
    with pytest.raises(SystemExit):
        main([*command, "--plugin", "first.py", "--help"])
    assert "--plugin FILE" in capsys.readouterr().out
    assert "first" in BINDING_RULES.get_names()


def test_plugin_flag_repeated_after_the_setting_loads_each_file(capsys):
    Path("last.py").write_text(RULE_SOURCE.format(name="last", key="tokens[-1:]"))
    flags = ["--slot-binding-rule=first", "--plugin=first.py", "--plugin=last.py"]
    assert main(["ask", "sums.txt", "1 + 1 =", *flags]) == 0
    assert capsys.readouterr().out == "3 (mirrored)\n"
    assert "last" in BINDING_RULES.get_names()


def test_plugin_flag_abbreviated_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["ask", "sums.txt", "1 + 1 =", "--plug=first.py"])
    assert "cannot be abbreviated" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("source", "expected_text"),
    [
        (None, 'Cannot read the plug-in file "mine.py"'),
        ("def f(:", '"mine.py" raised SyntaxError'),
        ("import sys; sys.exit(0)", '"mine.py" raised SystemExit'),
        ("", 'binding rule "mine" is not loaded'),
        (RULE_SOURCE.format(name="mine", key="tokens[5]"), '"mine" raised IndexError'),
    ],
)
def test_command_with_failing_plugin_prints_one_line(source, expected_text, capsys):
    if source is not None:
        Path("mine.py").write_text(source)
    assert main(["ask", "sums.txt", "1 + 2 =", "--plugin=mine.py", "--slot-binding-rule=mine"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert expected_text in line


def test_saved_run_without_its_plugin_is_refused_by_name(capsys):
    with isolate_plugins():
        load_plugin("first.py")
        model = Reverie(slot_binding_rule="first")
        model.train(["1 + 2 = 3"])
        model.save("run.reverie")
    assert main(["ask", "run.reverie", "1 + 1 ="]) == 1
    assert 'binding rule "first" is not loaded' in capsys.readouterr().err
    assert main(["ask", "run.reverie", "1 + 1 =", "--plugin=first.py"]) == 0


def test_load_plugin_non_path_raises_error():
    with pytest.raises(ReverieError, match="path must be"):
        load_plugin(None)
