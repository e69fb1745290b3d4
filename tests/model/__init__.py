import pytest

# Without this, a failed assertion in a helper would not show the compared values.
pytest.register_assert_rewrite("tests.model.helpers")
