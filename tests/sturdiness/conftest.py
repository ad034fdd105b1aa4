import pytest
from fake_adapter import SOURCE, FakeAdapter

from dbgtui.settings.loading import Settings


@pytest.fixture
def fake(project):
    return FakeAdapter(project.write("app.txt", SOURCE))


@pytest.fixture
async def settings(request):
    """With the adapter `fake`, if the test uses it."""
    if "fake" not in request.fixturenames:
        yield Settings()
        return
    async with request.getfixturevalue("fake").listening() as adapters:
        yield Settings(adapters=adapters)
