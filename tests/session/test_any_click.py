"""Every click that a page offers leads to another valid frame."""

import html
import json
import random
import re

import pytest

from explorer.session.protocol import decode_request
from explorer.session.session import Session
from reverie.core.settings import DISCOVERY_SETTINGS
from reverie.data import HeldOut, Run, Saved, built_in
from reverie.data.catalogue import BUILT_IN

PAGE_NAMES = ["playground", "debugger", "compare", "discover"]
QUICK_SEEDS = (0, 9)


def iter_click_groups(regions):
    for content in regions.values():
        if isinstance(content, str):
            encoded = re.findall(r'data-click="([^"]*)"(?![^>]* disabled)', content)
            yield [json.loads(html.unescape(click)) for click in encoded]
        elif "layout" in content and (click := content["layout"].get("meta", {}).get("click")):
            values = [*click.get("rows", ()), *(v for row in click.get("tiles", ()) for v in row)]
            shared = click.get("shared", {})
            yield [
                {**shared, "fields": {**shared.get("fields", {}), click["field"]: value}}
                if isinstance(value, str)
                else value
                for value in values
                if value
            ]


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(seed, marks=() if seed in QUICK_SEEDS else pytest.mark.slow)
        for seed in range(len(BUILT_IN))
    ],
)
def test_session_on_random_clicks_returns_valid_frames_without_error(runtime, seed):
    rng = random.Random(seed)
    limits = {"initial_cells": 30, "max_cells": 30} if seed % 3 == 0 else {}
    fact_set = built_in(list(BUILT_IN)[seed])
    run = Run.of(fact_set, HeldOut("share"), slot_binding_symmetric=bool(seed % 2), **limits)
    run = run.with_settings(**DISCOVERY_SETTINGS) if seed % 2 == 0 or seed > 9 else run
    session = Session(runtime, Saved(run, page="debugger"))
    response = session.render_response()
    for _ in range(80):
        [frame] = response.frames
        assert (response.page, response.error) == (session.page, "")
        assert "position" in json.loads(json.dumps(frame.regions, allow_nan=False))
        groups = [clicks for clicks in iter_click_groups(frame.regions) if clicks]
        click = rng.choice(rng.choice(groups)) if groups else {}
        session.page = click.get("page", rng.choice([session.page] * 5 + PAGE_NAMES))
        message = {
            "state_update_id": response.state_update.id,
            "fields": {**response.request.fields, **click.get("fields", {})},
            "position": click.get("position", frame.position)["fact"],
            "action": click.get("action"),
        }
        response = session.handle_request(decode_request(message))
