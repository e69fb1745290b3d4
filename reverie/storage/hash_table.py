"""A vectorised hash table for 64-bit keys."""

import secrets

import numpy as np

from reverie.storage.arrays import Array, GrowableArray, hash_int, hash_int64, iter_chunks

MISSING = -1

# A random salt prevents crafted collisions. The ids do not depend on it.
_SALT = secrets.randbits(63)
_MIN_DIRECT_COUNT = 1 << 10
_MIN_SLOT_COUNT = 1 << 11
# Up to this ratio of range to key count, direct addressing is faster than hashing.
_MAX_RANGE_PER_KEY = 16


def factorize_integers(keys: Array) -> tuple[Array, Array]:
    """Return the distinct `keys` in order of first appearance, and each key's index in them."""
    first_indices = _find_first_indices(keys)
    distinct_indices = np.flatnonzero(first_indices == np.arange(len(keys)))
    codes = np.empty(len(keys), np.intp)
    codes[distinct_indices] = np.arange(len(distinct_indices))
    return keys[distinct_indices], codes[first_indices]


def rank_integers(keys: Array) -> tuple[Array, Array]:
    """Return the distinct non-negative `keys`, sorted and as int64, and each key's index."""
    if (key_range := int(keys.max(initial=0)) + 1) <= _MAX_RANGE_PER_KEY * len(keys):
        is_present, ranks = np.zeros(key_range, bool), np.empty(key_range, np.intp)
        is_present[keys] = True
        distinct = np.flatnonzero(is_present)
        ranks[distinct] = np.arange(len(distinct))
        return distinct.astype(np.int64, copy=False), ranks.take(keys)
    distinct, codes = factorize_integers(keys.astype(np.int64, copy=False))
    order = distinct.argsort()
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return distinct[order], ranks[codes]


def _find_first_indices(keys: Array) -> Array:
    """Return, for each of `keys`, the index of its first occurrence."""
    first_indices, pending = np.empty(len(keys), np.intp), np.arange(len(keys))
    pending_keys, salt = keys, np.int64(_SALT)
    while len(pending):
        # The earliest key in each slot claims it. Other keys retry under another hash.
        slots = np.full(1 << len(pending).bit_length(), len(keys))
        slot_indices = hash_int64(pending_keys ^ salt)
        slot_indices >>= 32
        slot_indices &= len(slots) - 1
        np.minimum.at(slots, slot_indices, pending)
        first_indices[pending] = owners = slots[slot_indices]
        collisions = np.flatnonzero(keys[owners] != pending_keys)
        pending, pending_keys, salt = pending[collisions], pending_keys[collisions], salt - 1
    return first_indices


class Int64HashTable:
    """Assigns the ids 0, 1, 2... to int64 keys in order of first appearance.

    It uses open addressing with triangular probing, which visits every slot. A slot holds an id,
    and the load factor is at most 1/2. `keys.values[id]` is the key of an id.
    """

    def __init__(self) -> None:
        self.keys = GrowableArray(np.int64)
        # Stored with the slots, because another process that unpickles them has another `_SALT`.
        self._salt = _SALT
        self._slots = np.empty(0, np.int32)

    def find(self, keys: Array) -> Array:
        """Return the id of each of `keys`, or `MISSING`."""
        if (
            len(keys) >= _MIN_DIRECT_COUNT
            and keys.min() >= 0
            and (top := keys.max()) < len(keys) // 4
        ):
            # Many keys from a small range, such as single tokens, are each looked up only once.
            ids: Array = self._probe_slots(np.arange(top + 1, dtype=np.int64))[keys]
            return ids
        return self._probe_slots(keys)

    def _probe_slots(self, keys: Array) -> Array:
        ids = np.full(len(keys), MISSING)
        pending = np.arange(len(keys))
        slot_indices, stride = self._compute_home_slots(keys), 0
        while len(self.keys) and len(pending):
            ids[pending] = stored_ids = self._slots.take(slot_indices)
            collisions = np.flatnonzero(
                (stored_ids != MISSING) & (self.keys.values.take(stored_ids) != keys)
            )
            stride += 1
            pending, keys = pending[collisions], keys[collisions]
            slot_indices = self._wrap_indices(slot_indices[collisions] + stride)
        return ids

    def find_one(self, key: int) -> int:
        """Return the id of `key`, or `MISSING`."""
        slot_index, stride = hash_int(key ^ self._salt) >> 32, 0
        while len(self._slots):
            stored_id: int = self._slots.item(slot_index & len(self._slots) - 1)
            if stored_id == MISSING or self.keys.values.item(stored_id) == key:
                return stored_id
            stride += 1
            slot_index += stride
        return MISSING

    def add(self, keys: Array) -> Array:
        """Return the id of each of `keys`, assigning ids to the new ones."""
        ids, stored_count = self.find(keys), len(self.keys)
        new_indices = np.flatnonzero(ids == MISSING)
        new_keys, codes = factorize_integers(keys[new_indices])
        ids[new_indices] = stored_count + codes
        self.keys.extend(new_keys)
        if 2 * len(self.keys) > len(self._slots):
            slot_count = max(2 << len(self.keys).bit_length(), _MIN_SLOT_COUNT)
            self._slots, stored_count = np.full(slot_count, MISSING, np.int32), 0
        for chunk in iter_chunks(stored_count, len(self.keys)):
            self._insert_ids(chunk)
        return ids

    def _insert_ids(self, chunk: slice) -> None:
        ids = np.arange(chunk.start, chunk.stop, dtype=np.int32)
        slot_indices, stride = self._compute_home_slots(self.keys.values[chunk]), 0
        while len(ids):
            stored_ids = self._slots.take(slot_indices)
            # If several ids map to one free slot, one is stored and the others probe again.
            self._slots[slot_indices] = np.where(stored_ids == MISSING, ids, stored_ids)
            collisions = np.flatnonzero(self._slots.take(slot_indices) != ids)
            stride += 1
            ids, slot_indices = (
                ids[collisions],
                self._wrap_indices(slot_indices[collisions] + stride),
            )

    def _compute_home_slots(self, keys: Array) -> Array:
        hashes = hash_int64(keys ^ self._salt)
        hashes >>= 32
        return self._wrap_indices(hashes.astype(np.intp, copy=False))

    def _wrap_indices(self, slot_indices: Array) -> Array:
        slot_indices &= len(self._slots) - 1
        return slot_indices
