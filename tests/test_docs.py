"""The manual's links lead somewhere, and it names every setting."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
VARIABLE = re.compile(r"\bCALLQA_[A-Z_]+")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(page, link)] == []


def test_every_setting_is_documented():
    read = {name for module in ROOT.glob("qaproject/**/*.py") for name in VARIABLE.findall(module.read_text())}
    documented = {name for page in ROOT.glob("docs/*.md") for name in VARIABLE.findall(page.read_text())}
    assert {"CALLQA_JUDGE_MODEL", "CALLQA_DATA_DIR"} <= read
    assert read - documented == set()
