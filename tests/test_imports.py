"""Importing has no side effects, and only the Streamlit host needs Streamlit."""

import subprocess
import sys

IMPORT_ALL = """
import importlib, pkgutil, sys, threading
import explorer, reverie

for package in (reverie, explorer):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if "streamlit" not in module.name and "transformer" not in module.name:
            importlib.import_module(module.name)
print("streamlit" in sys.modules, end=" ")
import explorer.hosts.streamlit.app
print(threading.active_count(), sys.getswitchinterval())
"""


def test_importing_every_module_starts_no_thread_and_only_the_host_loads_streamlit():
    output = subprocess.check_output([sys.executable, "-c", IMPORT_ALL], text=True)
    assert output.split() == ["False", "1", "0.005"]
