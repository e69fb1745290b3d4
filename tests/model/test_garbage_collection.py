"""A failed training can be garbage collected. The test matters most under Pyodide."""

import gc
import weakref

import pytest

from reverie import PluginError, Reverie, register_cell_type


def test_collect_after_plugin_exception_frees_the_model(plugin_scope):
    register_cell_type("failing", lambda window: [1 / 0])
    model = Reverie()
    model.train(["1 + 2 = 3"])
    model = model.retuned(extra_cell_types=["failing"])
    with pytest.raises(PluginError) as error:
        model.predict("1 + 2 =")
    # The exception's traceback holds the frames of the training, so they join this cycle.
    cycle = [error.value]
    cycle.append(cycle)
    reference = weakref.ref(model)
    del model, error, cycle
    gc.collect()
    assert reference() is None
