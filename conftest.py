from contextlib import nullcontext

import pytest

from reverie.core.plugins import isolate_plugins


@pytest.fixture(autouse=True)
def doctest_directory(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(directory := request.getfixturevalue("tmp_path"))
        monkeypatch.setenv("REVERIE_STORE", str(directory / "store"))


@pytest.fixture(autouse=True)
def isolate_doctest_plugins(request):
    with isolate_plugins() if isinstance(request.node, pytest.DoctestItem) else nullcontext():
        yield
