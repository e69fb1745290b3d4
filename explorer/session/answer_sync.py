"""Synchronize a session's lesson answers with browser storage.

The browser sends the entries that the last response named. The server merges them answer by answer,
and responds with compare-and-set writes, so that a stale tab never overwrites a newer entry.
"""

import json
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from explorer.lessons.evaluation import compute_student_seed
from explorer.lessons.progress import INPUT_FIELDS, Progress, parse_answer_field
from explorer.lessons.registry import list_lessons
from explorer.runtime.runtime import Runtime
from explorer.session.protocol import StorageRequest, StorageWrite
from explorer.ui.state import UiState
from reverie import ReverieError
from reverie.data import Saved

if TYPE_CHECKING:
    from explorer.session.session import Session

# Release 0.3.0 truncated a lesson's name to this length in field names and storage keys.
_LEGACY_NAME_LENGTH = 16
# Version of an answer from the URL or a 0.3.0 entry. Any edit has a later one.
_INITIAL_VERSION = 0


class VersionedAnswer(NamedTuple):
    """An answer with the time of its last edit, in milliseconds. Empty `text` is a deletion."""

    version: int
    text: str


type Answers = dict[str, VersionedAnswer]
type StorageSnapshot = Mapping[str, str | None]


class EntryId(NamedTuple):
    """Identifies one student's answers to one lesson."""

    lesson: str
    seed: int

    @property
    def key(self) -> str:
        return f"@{self.lesson}.{self.seed}.v2"

    @property
    def legacy_key(self) -> str:
        return f"@{self.lesson[:_LEGACY_NAME_LENGTH]}.{self.seed}"

    @property
    def owner_key(self) -> str:
        """The key that names the lesson that imported the entry at `legacy_key`."""
        return f"{self.legacy_key}.owner"


class AnswerSynchronizer:
    """One session's replica of the answers in browser storage."""

    def __init__(self) -> None:
        self._entries: dict[EntryId, Answers] = {}
        self._active_entries: dict[str, EntryId] = {}
        self._imported_entries: set[EntryId] = set()
        self._previous_revision: int | None = None
        self._saved_revision: int | None = None
        self._stale_snapshot: StorageSnapshot | None = None
        self._previous_step: tuple[EntryId, int] | None = None
        self._previous_inputs: dict[str, str] = {}

    def synchronize(self, session: Session) -> StorageRequest:
        """Merge the answers in `session` with the storage snapshot in its latest request.

        Calling this again with the same snapshot is safe, as a session does after each action.

        Args:
            session: Updated with newer stored answers, and with the run that they imply.

        Returns:
            The storage keys to read and the writes to apply in the browser.
        """
        runtime = session.runtime
        snapshot, original_fields = session.request.storage, session.request.fields
        expected_before = _get_expected_view(Progress(runtime, original_fields))
        fields = {**original_fields, **_migrate_legacy_fields(original_fields, runtime)}
        # `progress` shares `fields`, so it sees each in-place update below.
        progress = Progress(runtime, fields)
        is_open = progress.is_loadable
        if is_open:
            fields |= self._collect_edited_inputs(progress)
        fields |= self._merge_fields(progress, snapshot)
        # An unchanged run is not recorded again: another tab may have saved a later repair.
        has_unsaved_repair = bool(
            expected_before
            and progress.resolved_step.step.challenge
            and session.run != expected_before.run
            and session.revision != self._saved_revision
        )
        if has_unsaved_repair and session.revision != self._previous_revision:
            # A sidebar edit reruns with an old snapshot, which may lack another tab's solution.
            self._stale_snapshot = snapshot
        elif has_unsaved_repair and snapshot is not self._stale_snapshot:
            fields |= progress.collect_repair(session.run)
            fields |= self._merge_fields(progress, snapshot)
            self._saved_revision, has_unsaved_repair = session.revision, False
        self._previous_revision = session.revision
        if is_open:
            fields |= progress.get_input_values()
        self._previous_inputs = {name: fields.get(name, "") for name in INPUT_FIELDS}
        changes = {
            name: text for name, text in fields.items() if text != original_fields.get(name, "")
        }
        expected = _get_expected_view(progress)
        if (
            expected
            and expected_before
            and expected != expected_before
            and session.run == expected_before.run
        ):
            session.open(Saved(expected.run, expected.step, {**expected.fields, **changes}))
        elif changes:
            # Typing alone must not push a state update, which would discard the next keystrokes.
            input_answer_fields = progress.collect_inputs() if is_open else {}
            if changes.keys() - input_answer_fields.keys():
                session.push_state(None, changes)
        return self._build_request(snapshot, runtime, refresh=has_unsaved_repair)

    def _collect_edited_inputs(self, progress: Progress) -> dict[str, str]:
        """Return the answer fields for the text boxes, except text left by another step."""
        entry_id = EntryId(progress.lesson_name, compute_student_seed(progress.student))
        previous_step, self._previous_step = self._previous_step, (entry_id, progress.step_number)
        answers = progress.collect_inputs()
        if previous_step != self._previous_step:
            for name, kind in INPUT_FIELDS.items():
                if progress.fields.get(name) == self._previous_inputs.get(name):
                    answers.pop(progress.get_field_key(kind, progress.step_number), None)
        return answers

    def _merge_fields(self, progress: Progress, snapshot: StorageSnapshot) -> dict[str, str]:
        """Record the answers in `progress`, merge `snapshot`, and return the merged fields."""
        merged = {}
        for lesson, answers in _group_answers(progress.fields).items():
            lesson_progress = progress.with_fields({UiState.lesson_name.key: lesson})
            entry_id = EntryId(lesson, compute_student_seed(lesson_progress.student))
            self._record_edits(entry_id, answers, _decode_entry(snapshot.get(entry_id.key)))
            self._merge_snapshot(entry_id, snapshot, progress.runtime)
            for name, answer in self._entries[entry_id].items():
                merged[lesson_progress.get_field_key(name)] = answer.text
        return merged

    def _record_edits(self, entry_id: EntryId, answers: Mapping[str, str], stored: Answers) -> None:
        """Give a new version to each of `answers` that changed since the previous call.

        If another tab edited the same written answer in `stored` meanwhile, both texts are kept.
        """
        entry = self._entries.setdefault(entry_id, {})
        was_active = self._active_entries.get(entry_id.lesson) == entry_id
        self._active_entries[entry_id.lesson] = entry_id
        for name, text in answers.items():
            previous = entry.get(name, VersionedAnswer(_INITIAL_VERSION - 1, ""))
            if was_active and text != previous.text:
                remote = stored.get(name, previous)
                is_conflict = remote.version > previous.version and remote.text not in text
                if text and is_conflict and name.startswith("written"):
                    text = f"{remote.text}\n\n{text}"
                version = max(time.time_ns() // 1_000_000, previous.version + 1, remote.version + 1)
                entry[name] = VersionedAnswer(version, text)
            elif text and name not in entry:
                entry[name] = VersionedAnswer(_INITIAL_VERSION, text)

    def _merge_snapshot(
        self, entry_id: EntryId, snapshot: StorageSnapshot, runtime: Runtime
    ) -> None:
        """Keep the later version of each answer. A 0.3.0 entry supplies only missing answers."""
        if entry_id.key not in snapshot:
            return
        entry = self._entries[entry_id]
        stored = _decode_entry(snapshot[entry_id.key])
        for name, answer in stored.items():
            if name not in entry or answer > entry[name]:
                entry[name] = answer
        if stored or snapshot.get(entry_id.owner_key) or entry_id in self._imported_entries:
            return
        legacy_answers = _decode_legacy_entry(snapshot.get(entry_id.legacy_key))
        if legacy_answers and _has_ambiguous_legacy_key(entry_id.lesson, runtime):
            legacy_answers["imported"] = "1"
            self._imported_entries.add(entry_id)
        for name, text in legacy_answers.items():
            entry.setdefault(name, VersionedAnswer(_INITIAL_VERSION, text))

    def _build_request(
        self, snapshot: StorageSnapshot, runtime: Runtime, *, refresh: bool
    ) -> StorageRequest:
        request = StorageRequest(refresh=refresh, keys=[], writes=[])
        for entry_id, entry in self._entries.items():
            request["keys"] += [entry_id.key, entry_id.legacy_key, entry_id.owner_key]
            if entry_id.key not in snapshot:
                continue
            # An inactive entry is not merged into the fields, but must not undo another tab's edit.
            self._merge_snapshot(entry_id, snapshot, runtime)
            values = {}
            if entry != _decode_entry(snapshot[entry_id.key]):
                values[entry_id.key] = json.dumps(entry, sort_keys=True)
            if marker := entry.get("imported"):
                # Clearing imported answers releases the 0.3.0 entry to the other lessons.
                owner = snapshot.get(entry_id.owner_key) or ""
                if marker.text and not owner:
                    values[entry_id.owner_key] = entry_id.lesson
                elif not marker.text and owner == entry_id.lesson:
                    values[entry_id.owner_key] = ""
            request["writes"] += [
                StorageWrite(key=key, expected=snapshot.get(key), value=value)
                for key, value in values.items()
            ]
        return request


def _get_expected_view(progress: Progress) -> Saved | None:
    """Return the run for the open step, or None if no lesson is open or it cannot be loaded."""
    try:
        return progress.expected_view if progress.lesson_name else None
    except ReverieError:
        return None


def _group_answers(fields: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Return the answers in `fields` by lesson, including the open lesson if it has none."""
    groups: dict[str, dict[str, str]] = {}
    if open_lesson := UiState(fields).lesson_name:
        groups[open_lesson] = {}
    for name, text in fields.items():
        if parsed := parse_answer_field(name):
            answers = groups.setdefault(parsed[0], {})
            if parsed[1] != "student":
                answers[parsed[1]] = text
    return groups


def _has_ambiguous_legacy_key(lesson: str, runtime: Runtime) -> bool:
    """Return whether 0.3.0 may have stored another lesson's answers under this one's key."""
    prefix = lesson[:_LEGACY_NAME_LENGTH]
    names = list_lessons(runtime)
    return lesson in names and (
        len(lesson) > _LEGACY_NAME_LENGTH
        or any(name != lesson and name[:_LEGACY_NAME_LENGTH] == prefix for name in names)
    )


def _migrate_legacy_fields(fields: Mapping[str, str], runtime: Runtime) -> dict[str, str]:
    """Return the changes that move answers from truncated lesson names to full ones."""
    changes: dict[str, str] = {}
    for name, text in fields.items():
        parsed = parse_answer_field(name)
        if not text or not parsed or len(parsed[0]) != _LEGACY_NAME_LENGTH:
            continue
        candidates = [UiState(fields).lesson_name, *list_lessons(runtime)]
        lesson = next(
            (candidate for candidate in candidates if candidate.startswith(parsed[0])), None
        )
        if lesson and parsed[0] not in candidates:
            full_name = f"@{lesson}.{parsed[1]}"
            changes |= {name: "", full_name: fields.get(full_name) or text}
    return changes


def _decode_entry(value: str | None) -> Answers:
    """Return the answers in a storage `value`; none if it is absent or corrupt."""
    try:
        # `json` accepts the lone surrogates that a text box can hold, and `msgspec.json` does not.
        answers = msgspec.convert(json.loads(value or "{}"), dict[str, VersionedAnswer])
    except ValueError, RecursionError:
        return {}
    return {name: answer for name, answer in answers.items() if parse_answer_field(f"@_.{name}")}


def _decode_legacy_entry(value: str | None) -> dict[str, str]:
    """Return the non-empty answers in a 0.3.0 storage `value`; none if it is absent or corrupt."""
    try:
        fields = msgspec.convert(json.loads(value or "{}"), dict[str, str])
    except ValueError, RecursionError:
        return {}
    return {
        parsed[1]: text
        for name, text in fields.items()
        if text and (parsed := parse_answer_field(name)) and parsed[1] != "student"
    }
