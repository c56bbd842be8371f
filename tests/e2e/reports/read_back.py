"""Reads a report with an independent library, and prints what it found as JSON.

Usage: read_back.py report.sarif | report.junit | report.html
"""

import json
import shutil
import sys
from pathlib import Path

INSPECT = """() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const ours = `html head meta title style body header footer section h1 h2 p dl dt dd div
    span code a b pre mark table tbody tr th td details summary`.split(/\\s+/);
  const isForeign = (it) =>
    !ours.includes(it.localName) || it.getAttributeNames().some((name) => name.startsWith("on"));
  return {
    status: all("#status")[0].textContent,
    totals: all("#proved, #refuted").map((it) => Number(it.textContent)),
    text: document.body.innerText,
    titles: all("[title]").map((it) => it.title),
    foreign: all("*").filter(isForeign).map((it) => it.outerHTML),
    dead_links: all("a").map((it) => it.getAttribute("href"))
      .filter((target) => !document.getElementById(target.slice(1))),
    lines: all(".line").map((line) => ({
      text: all("pre", line)[0].textContent,
      colour: getComputedStyle(line).backgroundColor,
      badges: all(".badge", line).map((it) => it.textContent),
      note: line.nextElementSibling?.matches(".box") ? line.nextElementSibling.innerText : "",
    })),
  };
}"""


def sarif(path):
    from sarif_pydantic import Sarif

    log = Sarif.model_validate_json(path.read_bytes())
    return log.model_dump(mode="json", by_alias=True, exclude_none=True)


def junit(path):
    from junitparser import JUnitXml

    return [
        {
            "suite": suite.name,
            "name": case.name,
            "outcome": type(result).__name__ if result is not None else "Passed",
            "message": getattr(result, "message", None),
            "text": getattr(result, "text", None),
        }
        for suite in JUnitXml.fromfile(str(path))
        for case in suite
        for result in case.result or [None]
    ]


def html(path):
    from playwright.sync_api import sync_playwright

    address = path.resolve().as_uri()
    requests = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        # The page must be safe by its escaping alone, so its own policy is switched off.
        page = browser.new_page(bypass_csp=True, offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        found = page.evaluate(INSPECT)
        browser.close()
    return found | {"requests": [url for url in requests if url != address]}


report = Path(sys.argv[1])
reader = {".sarif": sarif, ".junit": junit, ".html": html}[report.suffix]
json.dump(reader(report), sys.stdout)
