"""One plug-in of each kind that a setting can name."""

from reverie import register_binding_rule, register_cell_type, register_law

PLUGIN_SETTINGS = [
    ("slot_binding_rule", "first", "first"),
    ("extra_cell_types", ("ends",), "ends"),
    ("extra_laws", ("sum",), "sum"),
]
"""Each setting, a value of it, and the name of the plug-in that the value needs."""


def register_samples():
    register_binding_rule("first", lambda tokens: tokens[:1])
    register_cell_type("ends", lambda window: [(window[0], window[-1])])
    register_law("sum", lambda facts: lambda tokens: str(sum(map(int, tokens))))
