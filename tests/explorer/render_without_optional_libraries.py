"""A script that renders five pages through `Session`, with NumPy as the only data library."""

import json
import sys
from dataclasses import replace

BLOCKED_MODULES = ("pandas", "scipy", "regex", "clevercsv", "streamlit")
CHARTS_BY_PAGE = {
    "playground": ("preferences", "pool", "questions", "accuracy"),
    "compare": ("left-cells", "right-questions", "difference"),
}
CHARTS_BY_EVIDENCE_TAB = {
    "positions": ("positions",),
    "symmetry": ("symmetry",),
    "vectors": ("phases", "similarity"),
}
WINDOW = "2 + 1 ="
BREAKPOINTS = {
    "_break_answer": WINDOW,
    "_break_binding": WINDOW,
    "_break_conflict": "on",
    "_break_accuracy": "80",
}


def render_pages():
    """Return the text of each chart's CSV download, and the names of each page's regions."""
    from explorer.lessons.registry import list_lessons
    from explorer.runtime.runtime import Runtime
    from explorer.session.session import Session
    from explorer.ui.actions import OpenLesson
    from reverie.core.settings import DISCOVERY_SETTINGS
    from reverie.data import HeldOut, Run, Saved, built_in

    runtime, downloads, region_names = Runtime(), {}, {}
    run = Run.of(built_in("clock_addition", 9), HeldOut("share", 0.2), **DISCOVERY_SETTINGS)

    def send_request(session, fields=None, action=None):
        request = replace(
            session.request,
            id=session.request.id + 1,
            state_update_id=session.state_update.id,
            fields={**session.request.fields, **(fields or {})},
            include_hover=True,
            action=action,
        )
        response = session.handle_request(request)
        assert response.error == ""
        return response.frames[0].regions

    def render_page(page, fields):
        session = Session(runtime, Saved(run, page=page))
        regions = send_request(session, {"window": WINDOW, **fields})
        region_names.setdefault(page, set()).update(regions)
        return regions

    def export_charts(page, charts, fields):
        for chart in charts:
            chart_fields = {f"_{chart}": "table", "_download": f"{chart}.csv"}
            regions = render_page(page, fields | chart_fields)
            assert "<table>" in regions[chart]
            downloads[chart] = regions["download"]["text"]

    for page, charts in CHARTS_BY_PAGE.items():
        export_charts(page, charts, {"_left_discover": "off"})
    export_charts("playground", ("recent",), {"_activation_view": "recent"})
    for tab, charts in CHARTS_BY_EVIDENCE_TAB.items():
        export_charts("discover", charts, {"_evidence": tab})
    for tab in ("steps", "events"):
        render_page("discover", {"_evidence": tab})
    for tab in ("", "breakpoints", "what-if", "bindings", "cells"):
        render_page("debugger", {"_tab": tab, "_try": "slot", **BREAKPOINTS})
    for lesson in list_lessons(runtime):
        session = Session(runtime, Saved(run, page="lessons"))
        send_request(session, action=OpenLesson(lesson))
        region_names.setdefault("lessons", set()).update(send_request(session))
    return {
        "downloads": downloads,
        "regions": {page: sorted(names) for page, names in region_names.items()},
    }


if __name__ == "__main__":
    # Importing a name whose entry is None raises ModuleNotFoundError.
    sys.modules.update(dict.fromkeys(BLOCKED_MODULES))
    print(json.dumps(render_pages()))
