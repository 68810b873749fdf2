import pytest

from baraha.bots import lookahead


@pytest.fixture(scope="module", autouse=True)
def quick_hints():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lookahead, "DEFAULT_BUDGET", 120)
        yield
