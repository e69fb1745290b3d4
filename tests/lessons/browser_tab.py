"""The browser's side of the session protocol, for lesson tests."""

import json
from dataclasses import replace

from explorer.lessons.grading import grade_step
from explorer.lessons.progress import Progress
from explorer.runtime.workspace import create_default_run
from explorer.session.protocol import FrameRequest
from explorer.session.session import Session
from explorer.ui.actions import ApplyChange, GoToStep, OpenLesson, StartHomework
from reverie.data import Saved, read_link


class BrowserTab:
    """A session with its client state. Tabs of one browser share the `storage` dictionary."""

    def __init__(self, runtime, storage=None, saved=None):
        self.runtime, self.storage = runtime, {} if storage is None else storage
        self.session = Session(
            runtime, replace(saved or Saved(create_default_run()), page="lessons")
        )
        self.request = FrameRequest()
        self.storage_keys = []
        self.send_request()

    @property
    def progress(self):
        return Progress(self.runtime, self.request.fields)

    @property
    def regions(self):
        return self.response.frames[0].regions

    def send_request(self, fields=None, action=None):
        """Send `fields` and `action` with a fresh storage snapshot, and apply the response."""
        self.request = replace(
            self.request,
            id=self.request.id + 1,
            fields={**self.request.fields, **(fields or {})},
            action=action,
            storage={key: self.storage.get(key) for key in self.storage_keys},
        )
        self.resend_request()

    def resend_request(self):
        """Repeat the last request with its old snapshot, as a host does when it reruns."""
        self.response = response = self.session.handle_request(self.request)
        update = response.state_update
        if update.id != self.request.state_update_id:
            previous_fields = {} if update.replaces_fields else self.request.fields
            self.request = replace(
                self.request,
                state_update_id=update.id,
                fields={**previous_fields, **update.fields},
                position=response.frames[0].position["fact"],
            )
        needs_request = response.storage["refresh"] or response.storage["keys"] != self.storage_keys
        self.storage_keys = response.storage["keys"]
        for write in response.storage["writes"]:
            if self.storage.get(write["key"]) in (write["expected"], write["value"]):
                self.storage[write["key"]] = write["value"]
            else:
                needs_request = True
        if needs_request:
            self.send_request()

    def click(self, action, fields=None):
        """Send `action` after typing `fields`, and assert that the session accepts it."""
        self.send_request(fields, action)
        assert self.response.error == ""

    def edit_run(self, **change):
        """Apply `change` through a control of the host, which sends no new snapshot."""
        self.session.dispatch(ApplyChange(change))
        self.resend_request()

    def solve_challenge(self):
        self.edit_run(**self.progress.resolved_step.step.challenge.solution)

    def reload(self):
        """Return a new tab that is opened at this tab's URL."""
        saved = read_link(f"/lessons?{self.response.query_string}", self.runtime.store)
        return BrowserTab(self.runtime, self.storage, saved)

    def download_answers(self):
        """Return the `steps` of the homework file."""
        self.send_request({"_download": "homework"})
        document = json.loads(self.regions["download"]["text"])
        self.request = replace(self.request, fields={**self.request.fields, "_download": ""})
        return document["steps"]

    def grade_answers(self):
        """Return whether each step of the downloaded homework is correct."""
        resolved_steps = self.progress.lesson_instance.resolved_steps
        pairs = zip(resolved_steps, self.download_answers(), strict=True)
        return [grade_step(resolved, answers).is_correct for resolved, answers in pairs]


def open_lesson(runtime, lesson, storage=None):
    """Return a new tab at the first step of `lesson`."""
    tab = BrowserTab(runtime, storage)
    tab.click(OpenLesson(lesson))
    return tab


def start_homework(runtime, storage=None, student="Ada", lesson="homework", step=1):
    """Return a new tab in which `student` has started `lesson` and gone to `step`."""
    tab = open_lesson(runtime, lesson, storage)
    tab.click(StartHomework(), {"@name": student})
    tab.click(GoToStep(step))
    return tab
