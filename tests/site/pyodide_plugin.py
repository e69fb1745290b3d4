"""A pytest plugin that skips the tests that need a library, thread or process that Pyodide lacks.

A test is skipped at the moment that its own code uses one, or calls a function that is declared
to return a pandas object, or a notebook's `_repr_html_`. Any other use by the engine raises as it
would on the site, and fails.
"""

import linecache
import subprocess
import sys
import threading
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from itertools import takewhile
from pathlib import Path

import pytest
from hypothesis import Phase, settings

MISSING_LIBRARIES = ("pandas", "regex", "resource", "scipy")
ROOT = Path(__file__).parents[2]


def iter_callers():
    """Yield the code of each frame outside the standard library and this file, innermost first."""
    frame = sys._getframe()
    while frame := frame.f_back:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if frame.f_code.co_filename != __file__ and package not in sys.stdlib_module_names:
            yield frame.f_code


def is_in_directories(code, *directories):
    return any(Path(code.co_filename).is_relative_to(ROOT / name) for name in directories)


def is_test_code(code):
    return is_in_directories(code, "tests", "benchmarks")


def returns_pandas_object(code):
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    return "-> pd." in next((line for line in lines if line.rstrip().endswith(":")), "")


def skip_if_test_needs(feature):
    """Skip the running test, unless the engine or a library is what needs `feature`."""
    callers = list(takewhile(lambda code: not is_test_code(code), iter_callers()))
    is_data_frame_call = (
        feature == "pandas"
        and all(is_in_directories(code, "reverie") for code in callers)
        and any(
            returns_pandas_object(code) or code.co_name == "_repr_html_" for code in callers[-1:]
        )
    )
    if not callers or is_data_frame_call:
        pytest.skip(f"needs {feature}", allow_module_level=True)


class MissingLibraryFinder(MetaPathFinder, Loader):
    """Lets a test module import a missing library, so that its other tests still run."""

    def find_spec(self, fullname, path, target=None):
        if fullname.partition(".")[0] not in MISSING_LIBRARIES:
            return None
        if is_test_code(next(iter_callers())):
            return ModuleSpec(fullname, self, is_package=True)
        skip_if_test_needs(fullname)
        return None

    def exec_module(self, module):
        def get_attribute(name):
            if not name.startswith("__"):
                skip_if_test_needs(module.__name__.partition(".")[0])
            raise AttributeError(name)

        module.__getattr__ = get_attribute


def guard_method(owner, name, feature):
    method = getattr(owner, name)

    def call_guarded(*arguments, **options):
        skip_if_test_needs(feature)
        return method(*arguments, **options)

    setattr(owner, name, call_guarded)


def pytest_collection_finish():
    """Remove the empty modules, so that the engine cannot import them."""
    for name in list(sys.modules):
        if name.partition(".")[0] in MISSING_LIBRARIES:
            del sys.modules[name]


def pytest_sessionstart():
    # Hypothesis must stop at the first failure, since a later example's skip would replace it.
    phases = [Phase.explicit, Phase.generate]
    settings.register_profile("pyodide", settings(), phases=phases, report_multiple_bugs=False)
    settings.load_profile("pyodide")
    sys.meta_path.append(MissingLibraryFinder())
    guard_method(threading.Thread, "start", "threads")
    guard_method(subprocess.Popen, "__init__", "subprocesses")
