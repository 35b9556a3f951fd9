"""django-cotton passes over a misspelt component's argument in silence, so these read every use."""

import re
from pathlib import Path

import pytest
from django.conf import settings
from django.template import Context, Template
from django.template.loader import get_template
from django_cotton.compiler_regex import CottonCompiler
from django_cotton.templatetags._component import CottonComponentNode

FOLDER = Path(settings.TEMPLATES[0]["DIRS"][0])
SOURCES = {str(path.relative_to(FOLDER)): path.read_text() for path in FOLDER.rglob("*.html")}
TYPED = """Tom & "Jerry's" <b>{{ 1|add:1 }}"""
ESCAPED = "Tom &amp; &quot;Jerry&#x27;s&quot; &lt;b&gt;{{ 1|add:1 }}"


def uses():
    for name in SOURCES:
        for node in get_template(name).template.nodelist.get_nodes_by_type(CottonComponentNode):
            yield name, node, SOURCES[f"cotton/{node.component_name.replace('.', '/').replace('-', '_')}.html"]


def test_every_component_is_given_only_what_it_takes():
    for name, node, component in uses():
        declared = re.findall(r"\s([\w-]+)", "".join(re.findall(r"<c-vars[^>]*>", component)))
        for key, value in node.attrs.items():
            where = f"{name}: <c-{node.component_name} {key}={value}>"
            assert re.fullmatch(r":?[\w-]+", key), f"{where} has a template tag between its attributes"
            if key.startswith(":"):
                assert key[1:] in declared, f'{where} is not in c-vars. For plain HTML, write "{{{{ value }}}}"'
                assert value is True or re.fullmatch(r'"[\w.]+"', value), f"{where} cannot hold a filter"
            else:
                assert key in declared or "{{ attrs }}" in component, f"{where} is not in c-vars"


def test_every_component_is_used():
    used = {component for *_, component in uses()}
    assert [name for name, source in SOURCES.items() if name.startswith("cotton/") and source not in used] == []


@pytest.mark.parametrize(
    "use",
    [
        '<c-page-header title="{{ text }}" />',
        '<c-page-header :title="text" />',
        '<c-card-header title="A">{{ text }}</c-card-header>',
        '<c-card-header><c-slot name="title">{{ text }}</c-slot></c-card-header>',
        '<c-form data-confirm="Remove {{ text }}?" />',
        '<c-empty icon="x" class="{{ text }}" />',
        '<c-kpi label="A" value="1" :href="text" />',
        '<c-secret label="Key" value="{{ text }}" />',
        '<c-secret label="Key" :value="text" />',
    ],
)
def test_users_text_is_escaped_exactly_once(use):
    assert ESCAPED in Template(CottonCompiler().process(use)).render(Context({"text": TYPED}))


def test_a_component_does_not_take_the_pages_variable_for_an_argument_left_out():
    use = CottonCompiler().process('<c-verdict :verdict="result.passed" /><c-page-header title="A" />')
    page = Template(use).render(Context({"verdict": "pass", "result": None, "actions": "Delete"}))
    assert "Not applicable" in page and "Delete" not in page
