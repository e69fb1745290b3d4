"""Everything that the sessions of one host share."""

import threading
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache

from explorer.runtime.caching import get_or_compute
from explorer.runtime.config import ServerConfig
from explorer.runtime.malloc import release_memory
from explorer.runtime.model_cache import ModelCache
from explorer.runtime.process_pool import SharedProcessPool
from explorer.runtime.quota import TokenQuota
from explorer.runtime.scheduler import RenderScheduler
from reverie.data.run import clear_split_cache
from reverie.data.serialization.content_store import ContentStore

_MAX_CACHED_RESULTS = 192


class Runtime:
    """A host creates one and passes it to each session. Creating it starts no thread or process.

    Attributes:
        config: The options that the host was started with.
        models: Trains runs and caches their models.
        quota: Limits the total size of the open runs.
        scheduler: Gives clicks priority over playback.
        executor: Runs slow jobs in worker processes.
        experiments: The experiments that some session still shows, by id. A reloaded page finds
            its results here.
    """

    def __init__(self, config: ServerConfig | None = None) -> None:
        self.config = config or ServerConfig()
        self.models = ModelCache(self.config.max_tokens)
        self.quota = TokenQuota(self.config.max_shared_tokens)
        self.scheduler = RenderScheduler()
        self.executor = SharedProcessPool()
        self.experiments: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._cache: LRUCache[Hashable, Any] = LRUCache(_MAX_CACHED_RESULTS)
        self._cache_lock = threading.Lock()

    @cached_property
    def store(self) -> ContentStore:
        """Holds the documents that are too large for a link."""
        return ContentStore()

    def get_cached[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return `compute()`, cached under `key`, which must identify every input."""
        return get_or_compute(self._cache, self._cache_lock, key, compute)

    def release_idle_resources(self) -> None:
        """Free the models, splits and worker processes that nothing has used recently."""
        self.models.evict_expired()
        clear_split_cache()
        self.executor.shutdown_if_idle()
        release_memory()
