"""Putting a library's observers in place when the program imports it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...base.files import is_library, is_raised_by_program
from .libraries import (
    asgi,
    asyncpg,
    bridges,
    httpx,
    logs,
    patching,
    psycopg,
    pymysql,
    requests,
    sqlite,
    system,
    urllib,
    wsgi,
)

_ADAPTERS: dict[str, Callable[[Any], None]] = {
    "sqlite3.dbapi2": sqlite.adapt,
    "psycopg": psycopg.adapt,
    "psycopg.conninfo": psycopg.adapt_connections,
    "psycopg2": psycopg.adapt_version_2,
    "asyncpg.connection": asyncpg.adapt,
    "pymysql": pymysql.adapt,
    "sqlalchemy.connectors.asyncio": bridges.adapt_sqlalchemy,
    "sqlalchemy.dialects.postgresql.asyncpg": bridges.adapt_sqlalchemy,
    "sqlalchemy.dialects.postgresql.psycopg": bridges.adapt_sqlalchemy,
    "asgiref.sync": bridges.adapt_asgiref,
    "urllib.request": urllib.adapt,
    "requests.sessions": requests.adapt,
    "httpx._client": httpx.adapt,
    "httpx2._client": httpx.adapt,
    "wsgiref.handlers": wsgi.adapt_wsgiref,
    "werkzeug.serving": wsgi.adapt_werkzeug,
    "flask.app": wsgi.adapt_flask,
    "django.core.handlers.base": wsgi.adapt_django,
    "uvicorn.protocols.http.h11_impl": asgi.adapt_uvicorn,
    "uvicorn.protocols.http.httptools_impl": asgi.adapt_uvicorn,
    "uvicorn.protocols.http.zttp_impl": asgi.adapt_uvicorn,
    "uvicorn.protocols.http.zttp_h2_impl": asgi.adapt_uvicorn,
    "starlette.applications": asgi.adapt_starlette,
    "starlette.responses": asgi.adapt_responses,
    "starlette.middleware.base": asgi.adapt_responses,
    "logging": logs.adapt_logging,
    "warnings": logs.adapt_warnings,
    "unittest.mock": patching.adapt_mock,
    "mock.mock": patching.adapt_mock,
    "_pytest.monkeypatch": patching.adapt_monkeypatch,
    "builtins": system.adapt_open,
    "os": system.adapt_os,
    "subprocess": system.adapt_subprocess,
    "multiprocessing.process": system.adapt_multiprocessing,
}


def watch_module(name: str, module: Any) -> str:
    """Put a library's observers in place, and return the reason if that fails. A module of the
    program's own that has a library's name is left alone."""
    if name not in _ADAPTERS or not is_library(vars(module).get("__file__") or "<built-in>"):
        return ""
    try:
        _ADAPTERS[name](module)
    except Exception as error:
        if is_raised_by_program(error):
            raise
        return f"this version is not understood ({error})"
    return ""
