"""Messages from the Python encoder, decoded by the player's own JavaScript."""

import json
import shutil
import subprocess
from dataclasses import replace
from random import Random

import pytest

from explorer.frontend.assets import SOURCE_DIRECTORY
from explorer.runtime.runtime import Runtime
from explorer.runtime.workspace import create_default_run
from explorer.session.patches import compute_patch
from explorer.session.protocol import encode_response
from explorer.session.session import Session
from explorer.ui.actions import SetSymmetry
from reverie.data import Saved


def evaluate_in_node(module_name, function_source, argument):
    """Return the result of a JavaScript function of a player module and `argument`."""
    if shutil.which("node") is None:
        pytest.skip("Node.js was not found.")
    script = f"""
        import {{ json }} from "node:stream/consumers";
        const module = await import("{(SOURCE_DIRECTORY / module_name).as_uri()}");
        console.log(JSON.stringify(({function_source})(module, await json(process.stdin))));
    """
    command = ["node", "--input-type=module", "--eval", script]
    output = subprocess.check_output(command, input=json.dumps(argument), encoding="utf-8")
    return json.loads(output)


def decode_messages(messages):
    source = """({ ResponseDecoder }, messages) => {
        const decoder = new ResponseDecoder();
        return messages.map((message) => decoder.decode(message));
    }"""
    return evaluate_in_node("response_decoder.js", source, messages)


def generate_value(rng, depth=3):
    match rng.randrange(4 if depth else 2):
        case 0:
            return rng.choice([None, 0, 2.5, "", []])
        case 1:
            return "".join(rng.choices(["a" * 40, "😀" * 40, "😁", "é"], k=rng.randrange(6)))
        case 2:
            return [generate_value(rng, depth - 1) for _ in range(rng.randrange(1, 3))]
    keys = rng.sample(["0", "length", "__proto__"], rng.randrange(4))
    return {key: generate_value(rng, depth - 1) for key in keys}


def exchange(session, base_id, window, **changes):
    """Return the message that answers a request, and the whole response."""
    request = replace(
        session.request,
        state_update_id=session.state_update.id,
        base_id=base_id,
        fields={"window": window},
        **changes,
    )
    response = session.handle_request(request)
    return json.loads(session.encoder.encode(response)), json.loads(encode_response(response))


@pytest.fixture
def session():
    return Session(Runtime(), Saved(create_default_run()))


def test_apply_patch_on_random_values_returns_new_value_and_keeps_old():
    rng = Random(0)
    pairs = [[generate_value(rng), generate_value(rng)] for _ in range(3000)]
    source = """({ applyPatch }, cases) =>
        cases.map(([old, patch]) => [old, applyPatch(old, patch)])"""
    cases = [(old, compute_patch(old, new)) for old, new in pairs]
    assert evaluate_in_node("patches.js", source, cases) == pairs


def test_decode_with_lost_late_and_repeated_messages_returns_whole_responses(session):
    first = exchange(session, "", "1 + 2 =")
    late = exchange(session, first[0]["id"], "2 + 2 =", include_hover=True)
    playback = exchange(session, first[0]["id"], "3 + 1 =", first_position=0, frame_count=3)
    _lost = exchange(session, playback[0]["id"], "4 + 1 =", first_position=None, frame_count=1)
    session.dispatch(SetSymmetry(True))
    pushed = json.loads(session.encoder.encode(session.render_response())), None
    repeated_request = exchange(session, playback[0]["id"], "4 + 1 =")
    unknown_base = exchange(session, "unknown", "0 + 1 =")
    deliveries = [first, playback, late, playback, pushed, repeated_request, unknown_base]
    messages, expected = zip(*deliveries, strict=True)
    assert decode_messages(messages) == list(expected)


def test_encode_with_unchanged_state_sends_empty_patches(session):
    first, _ = exchange(session, "", "1 + 2 =")
    second, _ = exchange(session, first["id"], "1 + 2 =")
    assert (second["header"], second["frames"]) == ({}, [{}])


def test_encode_with_new_question_omits_layout_and_unchanged_regions(session):
    first, _ = exchange(session, "", "1 + 2 =")
    second, _ = exchange(session, first["id"], "2 + 3 =")
    regions = second["frames"][0]["regions"]
    assert "layout" not in second["header"]
    assert "accuracy" not in regions
    assert regions["questions"].keys() == {"layout"}
