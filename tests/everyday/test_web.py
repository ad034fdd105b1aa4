"""Real frameworks behind their own servers and reloaders, on loopback."""

import asyncio
import contextlib
import urllib.error
import urllib.request

import pytest
from debuggers import free_port

PAGE = """
    <h1>{{ title }}</h1>
    {% for item in items %}
    <li>{{ item }} {{ title }}
    {% endfor %}
    {{ title }}
"""
DJANGO = """
    import sys
    from django.conf import settings
    from django.core.management import execute_from_command_line
    from django.http import Http404
    from django.shortcuts import redirect, render
    from django.urls import path
    engine = {"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": ["templates"]}
    settings.configure(DEBUG=True, ROOT_URLCONF=__name__, SECRET_KEY="k", TEMPLATES=[engine])
    def view(request, name):
        if name == "missing": raise Http404
        if name == "moved": return redirect("/missing")
        if name == "page": return render(request, "page.html", {"title": "Tea", "items": [1, 2]})
        return {}[name]
    urlpatterns = [path("<name>", view)]
    execute_from_command_line(["app.py", "runserver", "127.0.0.1:" + sys.argv[1]])
"""
FLASK = """
    import sys, flask
    app = flask.Flask(__name__)
    @app.route("/<name>")
    def view(name):
        if name == "missing": flask.abort(404)
        if name == "moved": return flask.redirect("/missing")
        if name == "page": return flask.render_template("page.html", title="Tea", items=[1, 2])
        return {}[name]
    app.run("127.0.0.1", int(sys.argv[1]), debug=True)
"""
FASTAPI = """
    import sys, fastapi, jinja2, uvicorn
    app = fastapi.FastAPI()
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader("templates"))
    @app.get("/{name}")
    def view(name):
        if name == "missing": raise fastapi.HTTPException(404)
        if name == "moved": return fastapi.responses.RedirectResponse("/missing")
        page = templates.get_template("page.html")
        if name == "page": return page.render(title="Tea", items=[1, 2])
        return {}[name]
    if __name__ == "__main__":
        uvicorn.run("app:app", host="127.0.0.1", port=int(sys.argv[1]), reload=True)
"""


async def status_of(port, page):
    def fetch():
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://127.0.0.1:{port}/{page}", timeout=60) as response:
                return response.status
        except urllib.error.HTTPError as error:
            return error.code

    async with asyncio.timeout(90):
        while True:
            with contextlib.suppress(OSError):  # It is not listening yet.
                return await asyncio.to_thread(fetch)
            await asyncio.sleep(0.1)


@pytest.mark.slow
@pytest.mark.parametrize("source", [DJANGO, FLASK, FASTAPI], ids=["django", "flask", "fastapi"])
async def test_templates_and_views_that_raise(run, project, agent, source):
    project.write("templates/page.html", PAGE)
    port = free_port()
    await agent("set_breakpoint", location="templates/page.html:3", condition="item == 2")
    await run(source, args=[str(port)], timeout=0)
    assert await status_of(port, "moved") == 404

    request = asyncio.create_task(status_of(port, "page"))
    reply = await agent("wait")
    assert "breakpoint 1 · <template> at templates/page.html:3" in reply
    assert "item = 2" in reply and "title = 'Tea'" in reply
    assert await agent.value("title.upper()") == "'TEA'"
    assert f"page.html:{5 if source is DJANGO else 2}" in await agent("step")
    await agent("continue", timeout=0)
    assert await request == 200

    request = asyncio.create_task(status_of(port, "other"))
    reply = await agent("wait")
    assert "exception · view at app.py" in reply and "KeyError: 'other'" in reply
    await agent("continue", timeout=0)
    assert await request == 500


async def test_an_exception_breakpoint_on_a_type(run, agent):
    source = """
        import json, os
        for key in ("a", "b"):
            try: int(key)
            except ValueError: pass
            try: {}[key]
            except KeyError: pass
        os.environ.get("no such name")
    """
    await agent("set_breakpoint", location="exception:LookupError", condition="key == 'b'")
    reply = await run(source)
    assert "breakpoint 1 · <module> at app.py:5" in reply and "KeyError: 'b'" in reply
    await agent("set_breakpoint", location="exception:KeyError anywhere")
    assert "__getitem__ at" in await agent("continue")
    assert "not bound" in await agent("set_breakpoint", location="exception:KeyError somewhere")
