"""The archive in which `reverie site` bundles plug-in files."""

import io
from zipfile import ZipFile

import pytest

from explorer.hosts.site.build.archives import build_archive
from explorer.hosts.site.build.plugin_archive import pack_plugins
from reverie import PluginError
from reverie.core.plugins import PluginFile

PACKAGES = [build_archive({"numpy/__init__.pyc": b"", "numpy/linalg/__init__.pyc": b""})]


def test_pack_plugins_with_equal_file_names_keeps_order_and_omits_directories():
    source = b"import json, numpy\nfrom numpy.linalg import norm\ndef create(seed): import torch"
    files = [PluginFile("/private/rule.py", source), PluginFile("/other/rule.py", b"")]
    with ZipFile(io.BytesIO(pack_plugins(files, PACKAGES))) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            "reverie-plugins/0/rule.py": source,
            "reverie-plugins/1/rule.py": b"",
        }


@pytest.mark.parametrize("module", ["pandas", "numpy.fft"])
def test_pack_plugins_with_unbundled_import_is_refused(module):
    with pytest.raises(PluginError, match=f'"rule.py" imports {module},'):
        pack_plugins([PluginFile("/private/rule.py", f"import {module}".encode())], PACKAGES)
