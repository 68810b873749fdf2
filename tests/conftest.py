import pytest
from hypothesis import HealthCheck, settings

# The same few examples every time. For a long search: pytest tests/fuzz --hypothesis-profile long
settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=1000, derandomize=False, deadline=60_000)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--rewrite-recorded", action="store_true", help="write the hands in tests/recorded afresh")


@pytest.fixture(params=["1234", "123pass"])
def game(request):
    return request.param
