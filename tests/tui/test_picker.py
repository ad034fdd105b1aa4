import json

from support import JOB

LAUNCH_JSON = {
    "configurations": [
        {"name": "Current file", "type": "debugpy", "program": "${file}", "stopOnEntry": True},
        {"name": "The [b]job", "type": "debugpy", "program": "job.py", "preLaunchTask": "make"},
    ]
}


async def test_an_empty_tui_offers_launch_json_and_runs_nothing_unasked(open_tui, project, session):
    project.write("job.py", JOB)
    project.write(".vscode/launch.json", json.dumps(LAUNCH_JSON))
    async with open_tui() as tui:
        await tui.dialog.shows("Current file", "The [b]job")
        assert session.control.run is None
        await tui.press("enter")
        await tui.console.shows(":config 'Current file'")
        await tui.press(*"job.py", "enter")
        await tui.status.shows("STOPPED", "job.py:1")
        await tui.press("escape", ":", *"config", "enter")
        await tui.dialog.shows("type to narrow")
        await tui.press(*"job", "enter")
        await tui.output.shows("result 42")
        await tui.console.shows("preLaunchTask")


async def test_the_offer_goes_when_an_agent_launches(open_tui, project, agent):
    project.write("job.py", JOB)
    project.write(".vscode/launch.json", json.dumps(LAUNCH_JSON))
    async with open_tui() as tui:
        await tui.dialog.shows("Current file")
        async with tui.dialog.closes():
            await agent("launch", program="job.py")
