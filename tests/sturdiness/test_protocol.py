"""What DAP allows an adapter, and what it is owed."""

from support import eventually

from dbgtui.backends.dap.framing import encode

LAUNCH = {"program": "app.txt", "adapter": "fake", "stop_on_entry": True}


async def test_a_stop_need_not_name_a_thread(fake, agent):
    def without_thread(message):
        if message.get("event") == "stopped":
            del message["body"]["threadId"]
        return message

    fake.spoil = without_thread
    await agent("launch", **LAUNCH)
    assert "step · count at app.txt:2" in await agent("step")
    assert await agent.value("line") == "2"


async def test_another_thread_may_go_on_alone(fake, agent):
    await agent("launch", **LAUNCH)
    fake.tell("continued", threadId=2, allThreadsContinued=False)
    assert await agent.value("line") == await agent.value("line + 0") == "1"
    fake.tell("continued", threadId=1, allThreadsContinued=False)
    fake.catch_up()
    await eventually(lambda: not agent.host.session.control.stop)


async def test_a_condition_is_neither_sent_nor_dropped_without_the_capability(fake, agent):
    await agent("launch", **LAUNCH)
    sent = []
    fake.spoil = lambda message: sent.append(message) or message
    reply = await agent.call("set_breakpoint", location="app.txt:9", condition="line > 3")
    assert "fake takes no conditions" in reply.text and "'line': 9" not in str(sent)


async def test_news_of_a_breakpoint_in_the_same_read_as_its_reply(fake, agent):
    def with_news(message):
        if message.get("command") != "setBreakpoints":
            return message
        pending = {"breakpoints": [{"id": 7, "verified": False}]}
        news = {"reason": "changed", "breakpoint": {"id": 7, "verified": True, "line": 11}}
        event = {"seq": 0, "type": "event", "event": "breakpoint", "body": news}
        return encode(message | {"body": pending}) + encode(event)

    await agent("launch", **LAUNCH)
    fake.spoil = with_news
    await agent("set_breakpoint", location="app.txt:9")
    status = await agent("status")
    assert "app.txt:11" in status and "not bound" not in status


async def test_an_adapter_is_asked_to_end_its_program(fake, agent):
    fake.capabilities["supportsTerminateRequest"] = True
    await agent("launch", **LAUNCH)
    assert await agent("terminate") == "terminated"
    assert fake.heard[-2:] == ["terminate", "disconnect"]


async def test_unchecked_fields_pass_through_and_a_checked_null_is_absent(fake, agent):
    await agent("launch", **LAUNCH)
    threads = [{"id": 1, "name": None, "own": {"deep": None}}]
    fake.spoil = lambda message: message | {"body": {"threads": threads, "extra": None}}
    answer = await agent("console", command="threads", language="dap")
    assert answer == '{"threads": [{"id": 1, "own": {"deep": null}}], "extra": null}'
