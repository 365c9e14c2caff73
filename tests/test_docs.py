"""The manual's examples run, its links lead somewhere, and it leaves nothing out.

An example is a `python` block, or a `gamete` line of an `sh` block. Those of a page share a folder.
"""

import pkgutil
import re
import shlex
from pathlib import Path

import pytest
import yaml

import gamete
from gamete.cli.main import run
from gamete.loading import Kinds

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: p.relative_to(ROOT).as_posix())


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return BLOCK.sub("", read(page))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for path, anchor in LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append((path, anchor))
    return broken


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(read(page)):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("gamete "):
                    assert run(shlex.split(line, comments=True)[1:]) == 0, line


@each_page
def test_links_resolve(page):
    assert broken_links(page) == []


def test_missing_files_and_anchors_are_found(tmp_path):
    page = tmp_path / "page.md"
    links = "[a](#rqtl-files) [b](page.md#rqtl-files) [c](#comment) [d](gone.md) `f[e](x)`"
    page.write_text(f"## R/qtl `files`\n{links}\n```sh\n# comment\n```\n")
    assert broken_links(page) == [("", "comment"), ("gone.md", "")]


def test_the_navigation_lists_every_page():
    navigation = yaml.safe_load(read(ROOT / "mkdocs.yml"))["nav"]
    listed = re.findall(r"[\w/-]+\.md", str(navigation))
    assert sorted(DOCS / name for name in listed) == PAGES[1:]


def test_the_reference_has_every_public_name_and_result():
    listed = re.findall(r"^::: (\S+)", read(DOCS / "api.md"), re.MULTILINE)
    assert {f"gamete.{name}" for name in gamete.__all__} <= set(listed)
    documented = [pkgutil.resolve_name(name) for name in listed]
    assert [kind for kind in Kinds().values() if kind not in documented] == []
    assert [item for item in documented if not item.__doc__] == []
