import pytest


@pytest.fixture(params=["compiled", "twin"])
def probes(request, monkeypatch):
    """Runs a test on each kind of probe. Returns the variables that choose it."""
    chosen = {"DBGTUI_PROBES": "python"} if request.param == "twin" else {}
    for name, value in chosen.items():
        monkeypatch.setenv(name, value)
    return chosen
