import sys

import pytest
from support import BUILD, devices

sys.path.insert(0, str(BUILD / "python"))


@pytest.fixture(params=devices())
def device(request):
    """The name of each device of this machine."""
    return request.param
