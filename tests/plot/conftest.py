import matplotlib
import pytest

from mifuzzy.plot import blank_axes

matplotlib.use("agg")


@pytest.fixture
def ax():
    return blank_axes()
