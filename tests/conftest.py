import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets that MIFUZZY_DATA names."""
    folder = os.environ.get("MIFUZZY_DATA")
    if not folder:
        pytest.skip("MIFUZZY_DATA is not set")
    return Path(folder)
