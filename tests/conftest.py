import pytest


def pytest_addoption(parser):
    parser.addoption("--rewrite-recorded", action="store_true", help="write the hands in tests/recorded afresh")


@pytest.fixture(params=["1234", "123pass"])
def game(request):
    return request.param
