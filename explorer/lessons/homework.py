"""The homework file that a student submits."""

import json

from explorer.lessons.progress import Progress
from reverie.data import make_link

HOMEWORK_FORMAT = "reverie-homework"
HOMEWORK_VERSION = 1


def serialize_homework(progress: Progress) -> str:
    """Return the answers in `progress` as JSON. It holds no grades, since grading recomputes them.

    Raises:
        ReverieError: If the lesson cannot be loaded, or a step's run cannot be encoded as a link.
    """
    instance = progress.lesson_instance
    steps = [
        {
            "predicted": progress.get_prediction(number),
            "written": progress.get_answer("written", number),
            "repaired": progress.get_answer("repaired", number),
            "run": make_link(resolved.after, store=progress.runtime.store),
        }
        for number, resolved in enumerate(instance.resolved_steps, 1)
    ]
    document = {
        "format": HOMEWORK_FORMAT,
        "version": HOMEWORK_VERSION,
        "student": progress.student,
        "lesson": progress.lesson_name,
        "steps": steps,
        "source": instance.source,
    }
    return json.dumps(document, indent=1)
