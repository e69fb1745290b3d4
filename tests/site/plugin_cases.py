"""Tests that `test_pyodide.py` runs under Pyodide, to check which of them the plugin skips."""

import subprocess
import sys
import threading

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from reverie import Reverie
from reverie.experiments.job_runner import JobRunner
from reverie.model.html_repr import render_model_html


def test_index_has_32_bits():
    assert np.dtype(np.intp) == np.int32


def test_uses_pandas():
    pd.DataFrame()


def test_requests_data_frame():
    Reverie().predict_many(["1 + 1 ="])


def test_starts_thread():
    threading.Thread().start()


def test_starts_subprocess():
    subprocess.run([sys.executable, "--version"], check=True)


def test_engine_uses_pandas():
    model = Reverie()
    render_model_html(model.settings, model.history, model.populations)


def test_engine_starts_thread():
    JobRunner([])


@given(st.integers(0, 100))
def test_property_fails_before_skip(value):
    assert value > 0
    pd.DataFrame()
