import pytest

from support.optional import require_jax


@pytest.fixture(autouse=True)
def needed_libraries(request):
    if request.path.name == "sequence-networks.md":
        require_jax()
