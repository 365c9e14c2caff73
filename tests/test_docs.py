"""Every `python` block, and every `gamete` line of an `sh` block, runs as written."""

import re
import shlex
from pathlib import Path

import pytest

from gamete.cli.main import run

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            if line.startswith("gamete "):
                assert run(shlex.split(line, comments=True)[1:]) == 0, line
