"""Reports as headless Chromium shows them, from local files, at a phone's width and a desk's."""

import html
import json
import re
import shutil
import subprocess

import pandas as pd
import pytest

import gamete
from gamete.core.result import Provenance
from gamete.core.sources import Source
from gamete.loading import Kinds
from gamete.report.document import Plot, Report, Section, Table, Text
from gamete.report.html import render_page
from tests.saved.recipes import SAVED

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="Chromium is not installed.")

WIDTHS = (360, 1100)
NAME = '"><script>window.ran = true</script><img src="absent.png">' + "long" * 40
# It goes in ahead of the page's policy, which then reports any other script and any request.
PROBE = """<script>
const faults = new Set();
addEventListener("securitypolicyviolation", event => faults.add(event.effectiveDirective));
addEventListener("load", () => setTimeout(() => {
  const root = document.documentElement, images = [...document.images];
  if (window.ran || document.scripts.length > 1) faults.add("script");
  if (images.some(image => !image.naturalWidth)) faults.add("broken image");
  if (root.scrollWidth > root.clientWidth) faults.add("overflow");
  parent.postMessage({name, faults: [...faults].sort(), images: images.length}, "*");
}, 100));
</script>"""
COLLECTOR = """<pre></pre><script>
const found = {};
onmessage = ({data}) => {
  found[data.name] = data;
  document.querySelector("pre").textContent = JSON.stringify(found);
};
</script>"""


def browse(pages, folder):
    """What the probe found, by page and width."""
    frames = []
    for name, page in pages.items():
        assert "default-src 'none'" in page
        policy = "<meta http-equiv"
        (folder / f"{name}.html").write_text(page.replace(policy, PROBE + policy, 1), "utf-8")
        frames += [
            f'<iframe name="{name} {x}" width={x} src="{name}.html"></iframe>' for x in WIDTHS
        ]
    (folder / "all.html").write_text(COLLECTOR + "".join(frames))
    options = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={folder / 'user'}"]
    options += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options += ["--virtual-time-budget=5000", "--dump-dom", (folder / "all.html").as_uri()]
    shown = subprocess.run([BROWSER, *options], capture_output=True, text=True, timeout=120)
    assert shown.returncode == 0, shown.stderr
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", shown.stdout)[1]))


def test_a_report_with_awkward_names_is_sound_and_a_careless_one_is_caught(tmp_path):
    plot = Plot("bars", NAME, lambda figure: figure.subplots().bar([NAME], [1]))
    blocks = [Text(NAME, "lead"), Table(pd.DataFrame({NAME: [NAME], "x": [1.5]}), NAME), plot]
    sections = [Section(NAME, blocks), *[Section(NAME, [Text(NAME, "warning")])] * 3]
    provenance = Provenance({NAME: NAME}, 1, (Source(NAME, "ab" * 32),))
    page = render_page(Report(NAME, NAME, sections), provenance)
    careless = page.replace("<footer>", f"<pre>{NAME * 2}</pre><footer>")
    found = browse({"sound": page, "careless": careless}, tmp_path)
    for width in WIDTHS:
        assert (found[f"sound {width}"]["faults"], found[f"sound {width}"]["images"]) == ([], 1)
        caught = ["broken image", "img-src", "overflow", "script", "script-src-elem"]
        assert found[f"careless {width}"]["faults"] == caught


@pytest.mark.thorough
def test_every_kind_of_report_is_sound(tmp_path):
    results = {kind: gamete.load(SAVED / kind) for kind in Kinds()}
    pages = {kind: render_page(x.report(), x.provenance) for kind, x in results.items()}
    found = browse(pages, tmp_path)
    for kind, result in results.items():
        for width in WIDTHS:
            seen = found[f"{kind} {width}"]
            assert (seen["faults"], seen["images"]) == ([], len(result.plots)), seen
