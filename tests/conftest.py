import signal

import pytest
from hypothesis import HealthCheck, settings

# The same few examples every time. For a long search: pytest tests/fuzz --hypothesis-profile long
settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=1000, derandomize=False, deadline=60_000)
settings.load_profile("quick")

# A shell starts a background job with Ctrl-C ignored, and some tests send one.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """Tests name their own with --data. This keeps one that forgot from writing among the user's matches."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


def pytest_addoption(parser):
    parser.addoption("--rewrite-recorded", action="store_true", help="write the hands in tests/recorded afresh")


@pytest.fixture(params=["1234", "123pass"])
def game(request):
    return request.param
