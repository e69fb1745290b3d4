import pytest
from hypothesis import settings

from explorer.runtime.runtime import Runtime
from reverie.core.plugins import isolate_plugins

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def temporary_store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REVERIE_STORE", str(tmp_path_factory.mktemp("store")))
        yield


@pytest.fixture
def plugin_scope():
    with isolate_plugins():
        yield


@pytest.fixture(scope="session")
def runtime():
    shared = Runtime()
    yield shared
    shared.executor.shutdown()
