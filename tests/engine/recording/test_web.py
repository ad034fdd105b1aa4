"""HTTP calls and requests served, on real clients and servers that listen on loopback."""

import ast
import re

import pytest
from effect_checks import (
    all_effects,
    by_mark,
    check_harmless,
    mark_of,
    outside_of,
    record,
    saved_bytes,
    twin_if_thorough,
)

PEER = """
    import gzip, http.server, json, socket, threading, traceback
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path, status, headers = self.path.partition("?")[0], 200, {}
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = json.dumps({"rate": 7, "got": len(sent)}).encode()
            if path == "/old":
                status, body, headers = 302, b"", {"Location": "/rate"}
            elif path == "/zipped":
                body, headers = gzip.compress(body), {"Content-Encoding": "gzip"}
            elif path == "/missing":
                status, body = 404, b"no such thing"
            elif path == "/login":
                body = b'{"access_token": "Granted-7"}'
                headers = {"Set-Cookie": "visit=Baked-8-0123456789abc; Path=/"}
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
        do_POST = do_GET
        def log_message(self, *_): pass
    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    BASE = f"http://127.0.0.1:{server.server_port}"
    deaf = socket.socket()
    deaf.bind(("127.0.0.1", 0))
    REFUSING = f"http://127.0.0.1:{deaf.getsockname()[1]}"
    def report():
        import re
        print(re.sub(r"0x\\w+|\\b\\d{5}\\b", "", traceback.format_exc()))
"""
URLLIB = """
    import json, urllib.error
    from urllib.request import Request, urlopen
    from peer import BASE, REFUSING, report
    page = 1 + 1
    with urlopen(f"{BASE}/rate?page={page}") as response:  # plain
        rate = json.load(response)["rate"]
    print(urlopen(Request(f"{BASE}/rate", b"a=1")).read())  # post
    print(urlopen(f"{BASE}/old").read())  # moved
    print(len(urlopen(f"{BASE}/zipped").read()))  # zipped
    for url in (f"{BASE}/missing", REFUSING):
        try:
            urlopen(url)  # fails
        except urllib.error.URLError:
            report()
    print(rate)  # ask
"""
REQUESTS = """
    import requests
    from peer import BASE, REFUSING, report
    page, session = 1 + 1, requests.Session()
    rate = session.get(f"{BASE}/rate", params={"page": page}).json()["rate"]  # plain
    print(requests.post(f"{BASE}/rate", data={"a": 1}).text)  # post
    print(requests.get(f"{BASE}/old").text)  # moved
    print(requests.get(f"{BASE}/zipped").text)  # zipped
    print(requests.get(f"{BASE}/rate", stream=True).raw.read())  # streamed
    for url in (f"{BASE}/missing", REFUSING):
        try:
            requests.get(url).raise_for_status()  # fails
        except requests.RequestException:
            report()
    print(rate)  # ask
"""
HTTPX = """
    import httpx
    from peer import BASE, REFUSING, report
    page, client = 1 + 1, httpx.Client(follow_redirects=True)
    rate = client.get(f"{BASE}/rate", params={"page": page}).json()["rate"]  # plain
    print(client.post(f"{BASE}/rate", data={"a": 1}).text)  # post
    print(client.get(f"{BASE}/old").text)  # moved
    print(client.get(f"{BASE}/zipped").text)  # zipped
    with client.stream("GET", f"{BASE}/rate") as response:  # streamed
        print(list(response.iter_raw()))
    for url in (f"{BASE}/missing", REFUSING):
        try:
            client.get(url).raise_for_status()  # fails
        except httpx.HTTPError:
            report()
    print(rate)  # ask
"""
ASYNC_HTTPX = """
    import asyncio, httpx
    from peer import BASE, REFUSING, report
    async def main():
        page, client = 1 + 1, httpx.AsyncClient(follow_redirects=True)
        rate = (await client.get(f"{BASE}/rate", params={"page": page})).json()["rate"]  # plain
        print((await client.post(f"{BASE}/rate", data={"a": 1})).text)  # post
        print((await client.get(f"{BASE}/old")).text)  # moved
        print((await client.get(f"{BASE}/zipped")).text)  # zipped
        async with client.stream("GET", f"{BASE}/rate") as response:  # streamed
            print([each async for each in response.aiter_raw()])
        for url in (f"{BASE}/missing", REFUSING):
            try:
                (await client.get(url)).raise_for_status()  # fails
            except httpx.HTTPError:
                report()
        await client.aclose()
        print(rate)  # ask
    asyncio.run(main())
"""
WORK = """
    import sqlite3
    def work(name):
        db = sqlite3.connect(":memory:")
        [(found,)] = db.execute("select ?", [name]).fetchall()  # query
        db.close()
        if name == "bad":
            raise ValueError(name)
        return found
"""
VISITOR = """
    import http.client, socket, threading
    listener = socket.create_server(("127.0.0.1", 0))
    def visit(port, *paths):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        for path in paths:
            connection.request("GET", path, headers={"Authorization": "Bearer Shown-9"})
            response = connection.getresponse()
            response.read()
            statuses[path] = response.status
    def visit_all(port):
        routes = ("/item/a", "/nowhere", "/item/bad"), ("/item/b", "/item/c", "/plain/d")
        threads = [threading.Thread(target=visit, args=(port, *each)) for each in routes]
        for each in threads: each.start()
        for each in threads: each.join()
    def with_client(get):
        for path in ("/item/a", "/item/bad", "/nowhere", "/item/b", "/item/c", "/plain/d"):
            statuses[path] = get(path).status_code
    def with_wsgiref(app):
        from wsgiref.simple_server import WSGIRequestHandler, make_server
        WSGIRequestHandler.log_message = lambda *_: None
        with_server(make_server("127.0.0.1", 0, app))
    def with_werkzeug(app):
        from werkzeug.serving import WSGIRequestHandler, make_server
        WSGIRequestHandler.log = lambda *_: None
        with_server(make_server("127.0.0.1", 0, app))
    def with_server(server):
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        visit_all(server.server_port)
        server.shutdown()
        server.server_close()
    def with_uvicorn(app, http):
        import asyncio, uvicorn
        server = uvicorn.Server(uvicorn.Config(app, http=http, lifespan="off", log_config=None))
        def drive(port):
            visit_all(port)
            server.should_exit = True
        threading.Thread(target=drive, args=[listener.getsockname()[1]]).start()
        asyncio.run(server.serve([listener]))
    statuses = {}
"""
BARE_WSGI = """
    def app(environ, start_response):
        if environ["PATH_INFO"] == "/nowhere":
            start_response("404 Not Found", [])
            return []
        found = work(environ["PATH_INFO"].rpartition("/")[2])
        start_response("200 OK", [])
        return [found.encode()]
"""
BARE_ASGI = """
    async def app(scope, receive, send):
        await asyncio.sleep(0.02)
        status = 404 if scope["path"] == "/nowhere" else 200
        found = work(scope["path"].rpartition("/")[2]) if status == 200 else ""
        await send({"type": "http.response.start", "status": status})
        await send({"type": "http.response.body", "body": found.encode()})
"""
FLASK = """
    import flask, logging
    logging.basicConfig()
    app = flask.Flask("shop")
    @app.route("/item/<name>")
    def item(name):
        return work(name)
    @app.route("/plain/<name>")
    def plain(name):
        return work(name)
"""
STREAMING = FLASK.removesuffix("return work(name)\n") + "return flask.Response(map(work, [name]))\n"
DJANGO = """
    import django
    from django.conf import settings
    from django.core.asgi import get_asgi_application
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse
    from django.test import Client
    from django.urls import path
    settings.configure(ROOT_URLCONF="__main__", ALLOWED_HOSTS=["*"], SECRET_KEY="x")
    django.setup()
    async def item(request, name):
        await asyncio.sleep(0.02)
        return HttpResponse(work(name))
    def plain(request, name):
        return HttpResponse(work(name))
    urlpatterns = [path("item/<name>", item), path("plain/<name>", plain)]
"""
FASTAPI = """
    from fastapi import FastAPI
    from fastapi.testclient import TestClient
    app, inner = FastAPI(), FastAPI()
    app.mount("/plain", inner)
    @app.middleware("http")
    async def gone(request, call_next):
        response = await call_next(request)
        response.status_code = 410 if response.status_code == 404 else response.status_code
        return response
    @app.get("/item/{name}")
    async def item(name: str):
        await asyncio.sleep(0.02)
        return work(name)
    @inner.get("/{name}")
    def plain(name: str):
        return work(name)
"""
SERVED = {
    "wsgiref": (BARE_WSGI, "with_wsgiref(app)"),
    "flask": (STREAMING, "with_werkzeug(app)"),
    "flask_client": (FLASK, "with_client(app.test_client().get)"),
    "django_wsgi": (DJANGO, "with_wsgiref(get_wsgi_application())"),
    "django_asgi": (DJANGO, "with_uvicorn(get_asgi_application(), 'h11')"),
    "django_client": (DJANGO, "with_client(Client(raise_request_exception=False).get)"),
    "uvicorn": (BARE_ASGI, "with_uvicorn(app, 'httptools')"),
    "fastapi": (FASTAPI, "with_uvicorn(app, 'auto')"),
    "fastapi_client": (FASTAPI, "with_client(TestClient(app, raise_server_exceptions=False).get)"),
}


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def serving(project, name):
    project.write("work.py", WORK)
    project.write("visitor.py", VISITOR)
    application, start = SERVED[name]
    imports = "    import asyncio\n    from visitor import *\n    from work import work"
    return f"{imports}{application}    {start}\n    print(sorted(statuses.items()))  # ask\n"


CREDENTIALS = """
    import httpx, requests, urllib.parse
    from urllib.request import Request, urlopen
    from peer import BASE, REFUSING
    bearer, key, basic, refused = "Bearer-1a", "Keyed-2b", "Basic-3c", "Basic-4d"
    inside, query, form, field = "Inside-5e", "Query 6/f", "Formed-7g", "Field-8h"
    urlopen(Request(BASE, headers={"Authorization": f"Bearer {bearer}", "X-Api-Key": key})).read()
    requests.get(BASE, auth=("me", basic), params={"access_token": query, "page": "Page-1"})
    try:
        httpx.get(REFUSING, auth=("me", refused))
    except httpx.ConnectError:
        pass
    httpx.get(BASE.replace("//", f"//me:{inside}@"))
    requests.post(BASE, data={"password": form})
    answer = httpx.post(f"{BASE}/login", json={"user": "Name-1", "password": field})
    granted, cookie = answer.json()["access_token"], answer.cookies["visit"]
    print()  # ask
"""
FROM_FASTAPI = """
    from fastapi import Depends, FastAPI, Request
    from fastapi.testclient import TestClient
    from pydantic import BaseModel
    from work import work
    class Line(BaseModel):
        count: int
        tax: float = 0.5
    app = FastAPI()
    def user_of(name: str = "ann"):
        return work(name)
    @app.post("/lines")
    async def add(page: int, line: Line, request: Request, user=Depends(user_of)):
        count, tax, rate = line.count, line.tax, (await request.json())["rate"]
        return count * rate  # ask
    TestClient(app).post("/lines?page=7", json={"count": 3, "rate": 2})
"""
FROM_FLASK = """
    import flask
    from flask import request
    app = flask.Flask("shop")
    def rate_of():
        return flask.request.json["rate"]
    @app.route("/lines", methods=["POST"])
    def add():
        page, count, rate = int(request.args["page"]), request.get_json()["count"], rate_of()
        return str(count * rate)  # ask
    app.test_client().post("/lines?page=7", json={"count": 3, "rate": 2})
"""
FROM_DJANGO = """
    import django, json
    from django.conf import settings
    from django.test import Client
    from django.urls import path
    settings.configure(ROOT_URLCONF="__main__", ALLOWED_HOSTS=["*"], SECRET_KEY="x")
    django.setup()
    def add(request):
        page, count = int(request.GET["page"]), request.GET.get("page")
        rate = json.loads(request.body)["rate"]
        return django.http.HttpResponse(count * rate)  # ask
    urlpatterns = [path("lines", add)]
    Client().post("/lines?page=7", {"rate": 2}, content_type="application/json")
"""
URL, ANSWER = "http://127.0.0.1", '200 {"rate": 7, "got": 0}'
REDIRECTED = [f"GET {URL}/old → 302", f"GET {URL}/rate → {ANSWER}"]
FOLLOWED = [f'GET {URL}/old → 200 from {URL}/rate {{"rate": 7, "got": 0}}']
CLIENTS = {
    "urllib": (URLLIB, REDIRECTED, "URLError('Connection refused')"),
    "requests": (REQUESTS, REDIRECTED, "ConnectionError("),
    "httpx": (HTTPX, FOLLOWED, "ConnectError"),
    "async_httpx": (ASYNC_HTTPX, FOLLOWED, "ConnectError"),
}


async def check_client(service, name, source):
    _, moved, refusal = CLIENTS[name]
    service.project.write("peer.py", PEER)
    await record(service, source)
    found = by_mark(service, "http")
    missing, refused = found.pop("fails")
    assert missing == f"GET {URL}/missing → 404" + " no such thing" * (name != "urllib")
    assert f" → raised {refusal}" in refused
    assert found == {
        "plain": [f"GET {URL}/rate?page=2 → {ANSWER}"],
        "post": [f'POST {URL}/rate a=1 → 200 {{"rate": 7, "got": 3}}'],
        "moved": moved,
        "zipped": [f"GET {URL}/zipped → " + ("200 <39 bytes>" if name == "urllib" else ANSWER)],
    } | ({} if name == "urllib" else {"streamed": [f"GET {URL}/rate → 200"]})
    call, operands, *_ = await outside_of(service, "rate")
    assert call.startswith(f"http GET {URL}/rate?page=2 → {ANSWER} at app.py")
    assert operands == f"made from BASE = '{URL}'; page = 2"
    await check_harmless(service)


@twin_if_thorough
@pytest.mark.parametrize("name", CLIENTS)
async def test_http_calls(service, probes, name):
    await check_client(service, name, CLIENTS[name][0])


@pytest.mark.parametrize("service", ["services"], indirect=True)
async def test_httpx2(service):
    await check_client(service, "httpx", HTTPX.replace("import httpx", "import httpx2 as httpx"))


async def test_credentials_are_in_no_reply_and_no_file(service):
    service.project.write("peer.py", PEER)
    await record(service, CREDENTIALS)
    secret = r"(Bearer|Keyed|Basic|Inside|Formed|Field|Granted|Baked)-\d|Query.{1,3}6|bWU6QmFzaWM"
    replies = [await service.agent("effects"), await service.agent("variables")]
    for path in ("bearer", "basic", "query", "granted", "cookie"):
        replies += [await service.agent("why", path=path), await service.agent.value(path)]
    for text in ("\n".join(replies), (await saved_bytes(service)).decode("latin-1")):
        assert not re.search(secret, text)
        assert "Page-1" in text and "Name-1" in text


@twin_if_thorough
@pytest.mark.parametrize("name", SERVED)
async def test_each_request_holds_its_own_calls_and_effects(service, probes, name):
    await record(service, serving(service.project, name))
    got = ast.literal_eval(await service.agent.value("statuses"))
    requests, queries = all_effects(service, "request"), all_effects(service, "sql")
    assert len(got) == 6 and got["/item/bad"] == 500
    told = [(it.what.removeprefix("GET "), int(it.details.outcome[:3])) for it in requests]
    assert sorted(told) == sorted(got.items())
    for request in requests:
        item = request.what.rpartition("/")[2]
        own = [it for it in queries if it.request == request.number]
        given = [(it.details.texts["parameters"], mark_of(service, it)) for it in own]
        assert given == ([] if item == "nowhere" else [(f"[{item!r}]", "query")])
        calls = await service.agent.call("calls", under=f"@{request.position}", depth=3)
        assert re.findall(r"work\(name='(\w+)'", calls.text) == [item][: len(own)], calls.text
        listed = await service.agent("effects", under=f"@{request.position}")
        assert listed.count(" request ") == 1 and listed.count(" sql ") == len(own)
        assert "client" in name or request.cause is None
    assert b"Shown-9" not in await saved_bytes(service) or "client" in name
    await check_harmless(service)


async def check_from_request(service, source):
    await record(service, source)
    for path in ("page", "count", "rate"):
        [row] = await outside_of(service, path)
        assert row.startswith("request POST /lines?page=7 · has not ended")
        assert "not recorded" not in await service.agent("why", path=path)


async def test_why_ends_at_fastapis_request(service, probes):
    service.project.write("work.py", WORK)
    await check_from_request(service, FROM_FASTAPI)
    assert "tax takes its default = 0.5" in await service.agent("why", path="tax")
    assert (await outside_of(service, "user"))[0].startswith("sql select ? with ['ann']")


async def test_why_ends_at_flasks_request(service):
    await check_from_request(service, FROM_FLASK)


async def test_why_ends_at_djangos_request(service):
    await check_from_request(service, FROM_DJANGO)


async def test_a_warning_from_inside_a_watched_call_names_the_same_line(service):
    source = """
        import requests, warnings
        from peer import BASE
        def warn(response, **_):
            for level in range(1, 6):
                warnings.warn(f"level {level}", stacklevel=level)
        requests.Session().get(BASE, hooks={"response": warn})
        print()  # ask
    """
    service.project.write("peer.py", PEER)
    await record(service, source)
    assert (await service.prints_as_alone()).count("UserWarning: level") == 5
