import os
from pathlib import Path

import pillow_heif
import pytest
from hypothesis import settings

# For writing HEIC files. The product's own reader takes over once it is imported.
pillow_heif.register_heif_opener()

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


os.environ |= {"MLDAN_OFFLINE": "1", "DVC_NO_ANALYTICS": "1"}


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    """So that no test meets the checkout's own data, results or DVC cache."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    """Real Office-31, digits and file lists, where a copy lies beside the checkout."""
    path = Path(__file__).parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("no real data beside the checkout")
    return path
