"""A variable passed to a template renders as empty when if, elif and else all reassign it."""

import sys

from jinja2 import Environment

otherwise = "" if sys.argv[1:] == ["works"] else "{% else %}{% set title = 'Notice' %}"
source = (
    "{% if priority > 5 %}{% set title = title ~ '!' %}"
    "{% elif priority < 0 %}{% set title = title ~ '?' %}"
    + otherwise
    + "{% endif %}Subject: {{ title }}"
)
template = Environment().from_string(source)

result = template.render(title="Disk full", priority=9)
assert result == "Subject: Disk full!"
