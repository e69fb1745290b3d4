"""What the Playground's charts and the session supply to a standalone figure."""

import math
import re
from dataclasses import replace

import pytest

import explorer
from explorer.charts.standalone import build_figure_spec, describe_run
from explorer.export.charts import build_chart
from explorer.runtime.workspace import create_default_run
from explorer.session.session import Session
from explorer.ui.actions import Navigate
from explorer.ui.context import create_context
from explorer.ui.theme import LIGHT
from reverie.data import FactSet, HeldOut, Run, Saved
from reverie.experiments import sweep
from tests.session.test_page_rules import get_markup, send_click


def build_spec(runtime, run, name):
    return build_figure_spec(build_chart(create_context(Saved(run), runtime), name))


def test_preference_scale_at_tick_has_the_colour_of_that_preference(runtime):
    spec = build_spec(runtime, create_default_run(), "preferences")
    [ramp], positions = spec.scale.ramps, {label: at for at, label in spec.scale.ticks.items()}
    # Each of the 21 facts is taught once, at a learning rate of 0.1.
    [colour] = [colour for colour, tiles in spec.group_tiles().items() if len(tiles) == 21]
    band = ramp[int(positions["0.1"] * len(ramp))]
    assert list(bytes.fromhex(band[1:])) == pytest.approx(list(bytes.fromhex(colour[1:])), abs=3)


@pytest.mark.parametrize("name", ["pool", "recent"])
def test_activation_figure_names_each_cell_type(runtime, name):
    spec = build_spec(runtime, create_default_run(), name)
    expected = [f"{kind} cell" for kind in ("sensory", "pair", "trace", "context", "slot")]
    assert [label for label, _ in spec.legend][:5] == expected
    assert len(spec.scale.ramps) == 5
    assert "Your" not in spec.caption


def test_figure_with_long_names_shows_them_whole(runtime):
    name = "Maximiliana_Josepha_of_the_house_of_Wittelsbach"
    facts = [f"{name}{a} + {name}{b} = {name}{a + b}" for a in range(2) for b in range(2)]
    run = Run.of(FactSet.of("Names", facts), slot_template="* + * =")
    spec = build_spec(runtime, run, "questions")
    assert list(spec.x_axis.ticks.values()) == [f"{name}0", f"{name}1"]
    assert list(spec.y_axis.ticks.values()) == [f"{name}0", f"{name}1"]
    assert spec.labels[-1].text.replace("\n", "") == f"{name}2"


def test_figure_of_sweep_names_the_fact_set():
    run = create_default_run()
    figure = explorer.figure(sweep(run, {"epochs": [1, 2]}))
    assert run.fact_set.name in figure.layout.title.subtitle.text


def test_download_in_dark_theme_equals_that_in_light_theme(runtime):
    def render(dark):
        session = Session(runtime, Saved(create_default_run()))
        request = replace(
            session.request,
            id=session.request.id + 1,
            state_update_id=session.state_update.id,
            fields={**session.request.fields, "_download": "pool.svg?cursors=1"},
            dark=dark,
        )
        return session.handle_request(request).frames[0].regions

    light, dark = render(False), render(True)
    assert dark["download"] == light["download"]
    assert dark["pool"] != light["pool"]


@pytest.mark.parametrize(
    ("split", "is_symmetric", "expected"),
    [
        (
            HeldOut("mirrors"),
            False,
            "15 facts (one order of each pair). Model: symmetric binding off",
        ),
        (
            HeldOut("share", seed=3),
            True,
            "9 facts (a random share, seed 3). Model: symmetric binding on",
        ),
        (HeldOut(), True, "nothing. Model: symmetric binding on"),
    ],
)
def test_describe_run_states_split_and_symmetry(runtime, split, is_symmetric, expected):
    run = Run.of(create_default_run().fact_set, split, slot_binding_symmetric=is_symmetric)
    description = describe_run(create_context(Saved(run), runtime))
    assert description == f"Fact set: Addition, 0 to 5. Held out: {expected}"


@pytest.mark.parametrize(
    ("name", "expected_states"),
    [("left-cells", ["off"]), ("right-questions", ["on"]), ("difference", ["off", "on"])],
)
def test_compare_figure_caption_states_symmetry_of_its_sides(runtime, name, expected_states):
    session = Session(runtime, Saved(create_default_run()))
    session.dispatch(Navigate("compare"))
    send_click(session, {"fields": {"_download": f"{name}.svg"}})
    caption = get_markup(session, "download")["figure"]["layout"]["title"]["subtitle"]["text"]
    assert re.findall(r"symmetric binding (\w+)", caption.replace("<br>", " ")) == expected_states


def test_preference_figure_untaught_row_contrasts_with_zero_preference(runtime):
    context = create_context(Saved(create_default_run()), runtime)
    spec = build_figure_spec(
        build_chart(replace(context, fields={"window": "2 + 1 ="}), "preferences")
    )
    zero, untaught = (swatch.colour for swatch in spec.scale.swatches)
    tiles = spec.group_tiles()
    assert zero in tiles
    assert LIGHT["free"] not in tiles
    # One row of the 11 sums from 0 to 10.
    assert len(tiles[untaught]) == 11
    assert math.dist(bytes.fromhex(zero[1:]), bytes.fromhex(untaught[1:])) > 30
