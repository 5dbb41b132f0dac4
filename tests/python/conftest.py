import os
from pathlib import Path

import pytest
from support import devices


@pytest.fixture(params=devices())
def device(request):
    """The command's options for each device of this machine."""
    return "--device", request.param


@pytest.fixture(scope="session")
def data():
    """Real machines' files, which are not ours to ship."""
    if not os.environ.get("DRIFTKICK_DATA"):
        pytest.skip("DRIFTKICK_DATA does not name a folder of real lattices")
    return Path(os.environ["DRIFTKICK_DATA"]).resolve()
