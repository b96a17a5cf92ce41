import pytest
from support import write_shapes


@pytest.fixture(autouse=True)
def _isolated(tmp_path_factory, monkeypatch):
    """Each test has a cache and a working folder of its own."""
    monkeypatch.setenv("DESCBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.chdir(tmp_path_factory.mktemp("work"))


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """A read-only folder data set of three easy classes."""
    return write_shapes(tmp_path_factory.mktemp("shapes"))
