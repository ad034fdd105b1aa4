"""Wiring: builds the session, puts its faces on it, and owns its life."""

import asyncio
import contextlib
import dataclasses
import functools
import importlib
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from dbgtui.app.options import ScreenOptions
from dbgtui.command_line.own_process import (
    claim_terminal,
    on_fatal_signals,
    start_logging,
)
from dbgtui.command_line.plan import Mode, Plan, build_registry, part_of
from dbgtui.mcp_bridge.finding.endpoint import Endpoint
from dbgtui.session.base.files import state_folder
from dbgtui.session.base.model import PERSON, SHELL
from dbgtui.session.base.text import visible
from dbgtui.session.saved import Saved
from dbgtui.session.session import Session
from dbgtui.settings.loading import Settings

if TYPE_CHECKING:
    from dbgtui.mcp_bridge.serving.joining import GuestTerminal

_NO_TOKEN = "There is no token, so any program on this machine can run code as you through {}."


def build_session(settings: Settings, workspace: Path, folder: Path) -> Session:
    registry = build_registry(settings, workspace)
    session = Session(
        registry,
        workspace,
        folder,
        into_libraries=settings.step_into_libraries,
        control=settings.control,
    )
    session.pairing.masks_secrets = settings.mask_secrets
    return session


def run(plan: Plan) -> int:
    if plan.mode is Mode.TUI:
        stdin = claim_terminal()
        if plan.launch:
            plan = dataclasses.replace(plan, launch=dataclasses.replace(plan.launch, stdin=stdin))
    return asyncio.run(_host(plan))


async def _host(plan: Plan) -> int:
    settings = plan.settings
    session = build_session(settings, plan.workspace, plan.folder)
    log_path = start_logging(with_traffic=settings.debug_json)
    if settings.debug_json:
        session.gate.notice(f"Protocol traffic goes to {log_path}")
    async with contextlib.AsyncExitStack() as stack:
        endpoint = None
        if plan.mode is not Mode.TUI or not settings.no_mcp:
            # The port in the settings is for the session that clients are pointed at.
            port = None if plan.mode is Mode.RELAY or plan.is_for_calls else settings.http_port
            endpoint = Endpoint(
                session,
                port,
                settings.token,
                has_tui=plan.mode is Mode.TUI,
                is_open=settings.no_token,
                is_for_calls=plan.is_for_calls,
                program=plan.launch.title if plan.launch else None,
            )
            stack.callback(endpoint.close)
        stack.push_async_callback(session.close)
        saved = Saved(session, state_folder() / "workspaces")
        # This session ends with its program, so the next one restores its breakpoints.
        if plan.is_for_calls:
            Saved(session, state_folder() / "calls", SHELL).restore()
        if plan.mode is Mode.TUI:
            saved.restore()
            # The import runs in a thread, while the launch is checked and the debugger starts.
            loop = asyncio.get_running_loop()
            importing = loop.run_in_executor(None, importlib.import_module, "dbgtui.app.app")
        if plan.launch:
            output = session.output
            output.tap = _show_build if plan.mode is Mode.TUI else None
            await session.launcher.launch(PERSON, plan.launch, plan.breakpoints)
            output.tap = None
        if plan.mode is Mode.TUI:
            await importing
            return await _show(session, endpoint, plan, saved)
        assert endpoint is not None
        return await _serve(session, endpoint, plan)


def _show_build(text: str) -> None:
    """Print a build's output. The first build runs before there is a screen, and may be long."""
    for line in text.splitlines():
        print(visible(line), file=sys.stderr)


def _screen_options(plan: Plan, **more: object) -> ScreenOptions:
    return part_of(plan.settings, ScreenOptions, config=plan.config, **more)


async def _show(session: Session, endpoint: Endpoint | None, plan: Plan, saved: Saved) -> int:
    from dbgtui.app.app import DebuggerApp

    warnings = [
        f"An agent is debugging {other.program} in a session of its own ({other.id}), which this "
        "one does not show; quit and run `dbgtui join`, or ask it to terminate that."
        for other in (endpoint.neighbours() if endpoint else [])
    ]
    if endpoint and endpoint.token is None:
        warnings.append(_NO_TOKEN.format(endpoint.url))
    if saved.trouble:
        warnings.append(saved.trouble)
    is_native = plan.settings.toolset == "native"
    app = DebuggerApp(
        session, _screen_options(plan, warnings=warnings, offers_choice=is_native, saved=saved)
    )

    async def let_agents_in(endpoint: Endpoint) -> None:
        await app.has_painted.wait()
        await endpoint.first_caller()
        await asyncio.to_thread(importlib.import_module, "dbgtui.mcp_bridge.serving.headless")
        from dbgtui.mcp_bridge.serving.headless import serve_http

        await serve_http(session, endpoint, plan.offer, None)

    async def leave_at_the_end() -> None:
        await app.has_painted.wait()
        await session.events.until(lambda: not session.programs.live, None)
        app.exit()

    bridge = [asyncio.create_task(let_agents_in(endpoint))] if endpoint else []
    on_fatal_signals(lambda number: app.exit(None, 128 + number))
    is_borrowing = bool(plan.launch and plan.launch.lends_terminal)
    if is_borrowing:  # The program waits at its exit for the terminal to be given back.
        bridge.append(asyncio.create_task(leave_at_the_end()))
    try:
        await app.run_async()
        if is_borrowing:
            show = functools.partial(print, end="", flush=True)
            show(session.output.as_printed())
            session.output.tap = show  # The program may print more while we detach.
    finally:
        # The session closes before the server, so that a waiting agent gets its reply.
        await session.close()
        for task in bridge:
            task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await task
    if not sys.stderr.isatty():  # The terminal has closed, and Python's last flush would fail.
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    return app.return_code or 0


async def _serve(session: Session, endpoint: Endpoint, plan: Plan) -> int:
    from dbgtui.mcp_bridge.serving import headless

    async def die(number: int) -> None:
        # A thread is blocked on standard input, so there is no orderly way out.
        await session.close()
        endpoint.close()
        os._exit(128 + number)

    on_fatal_signals(lambda number: asyncio.create_task(die(number)))
    if endpoint.token is None:
        print(f"dbgtui: warning: {_NO_TOKEN.format(endpoint.url)}", file=sys.stderr)
    elif plan.mode is Mode.HTTP:
        token = (
            "the one that you set" if plan.settings.token else f'"token" in {endpoint.record.path}'
        )
        print(
            f"dbgtui: serving MCP at {endpoint.url}; the bearer token is {token}", file=sys.stderr
        )
    serve = {
        Mode.HTTP: headless.serve_http,
        Mode.STDIO: headless.serve_own_stdio,
        Mode.RELAY: headless.serve_relay,
    }[plan.mode]

    async def show_to(guest: "GuestTerminal") -> None:
        await asyncio.to_thread(importlib.import_module, "dbgtui.app.app")
        from dbgtui.app.app import DebuggerApp

        app = DebuggerApp(
            session, _screen_options(plan, warnings=(), offers_choice=False, saved=None)
        )
        await app.run_for_guest(guest, guest.colours)

    await serve(session, endpoint, plan.offer, show_to)
    return 0
