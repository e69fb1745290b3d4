"""Define a binding rule, watch it train, and compare it with the built-in rules.

    python examples/binding_rule.py [--no-browser]

Each fact gives a ring of five beads, and how often the colour changes on the way round. Turning
the ring or flipping it over keeps that count, and most other rearrangements do not.
"""

import sys
import time
from itertools import product

import explorer
from reverie import Reverie, register_binding_rule
from reverie.data import FactSet, HeldOut, Run
from reverie.experiments import sweep


def compute_bracelet_key(beads: tuple[str, ...]) -> tuple[str, ...]:
    """Return the same key for every rotation and reflection of `beads`."""
    return min(
        ring[start:] + ring[:start] for ring in (beads, beads[::-1]) for start in range(len(ring))
    )


register_binding_rule("bracelet", compute_bracelet_key)


def build_run() -> Run:
    """Return a run that teaches a quarter of the 243 rings, and holds out the rest."""
    facts = [
        (*beads, "=", str(sum(bead != beads[index - 1] for index, bead in enumerate(beads))))
        for beads in product("RGB", repeat=5)
    ]
    fact_set = FactSet.of("Colour changes round a ring", facts)
    split = HeldOut("share", 0.75)
    return Run.of(fact_set, split, slot_template="* * * * * =", slot_binding_rule="bracelet")


if __name__ == "__main__":
    run, opens_browser = build_run(), "--no-browser" not in sys.argv

    model = Reverie(run.settings)
    url = explorer.show(model, "R R G B G =", live=True, browser=opens_browser)
    print(f"Watch it train at {url}")
    for fact in run.syllabus.taught:
        model.train([fact])
        if opens_browser:
            time.sleep(0.25)  # Otherwise training ends before the tab opens.

    rules = ["ordered", "sorted", "cyclic", "bracelet"]
    results = sweep(run, {"slot_binding_rule": rules}, seeds=10)
    print(results.groupby("slot_binding_rule", sort=False)["held_out"].mean().round(2).to_string())
    explorer.save(results, "binding_rules.pdf")
