import pytest
from debuggers import python_with_applications


@pytest.fixture
def run(project, agent):
    """Runs `app.py` among real libraries, to the given places."""

    async def launch(source, *breakpoints, **more):
        project.write("app.py", source)
        given = {"program": "app.py", "python": python_with_applications(), "stop_on_entry": False}
        return await agent("launch", breakpoints=list(breakpoints), **(given | more))

    return launch
