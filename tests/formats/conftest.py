import pytest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """For property tests, which cannot have a fresh `tmp_path` for each example."""
    return tmp_path_factory.mktemp("crosses")
