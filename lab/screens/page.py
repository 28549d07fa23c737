"""`show -html` in a real browser. Needs `chromium`. With LAB_KEEP=1, each scratch folder keeps a screenshot."""

import html
import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from lab import Failed, Workspace, expect

HOSTILE = "</pre></script><img src=x onerror=document.title='ran'>"

# Appended to the page, it acts as a user would and reports what is then visible.
USER = """<script>
const visible = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
const look = () => ({
  changes: visible("#changes details").length,
  steps: visible("#order button").length,
  edges: document.querySelector("#edges path").getAttribute("d").split("M").length - 1,
  open: visible("#changes details[open] summary").map((it) => it.textContent.trim()),
});
const report = { title: document.title, images: document.images.length, start: look() };
const type = (text) => {
  document.getElementById("filter").value = text;
  document.getElementById("filter").dispatchEvent(new Event("input", { bubbles: true }));
};
type(FILTER);
report.filtered = look();
type("");
visible("#order button").find((it) => it.textContent === PICK).click();
report.picked = look();
document.body.dataset.report = JSON.stringify(report);
</script>"""


def browse(work: Workspace, filter_: str, pick: str, *plan_args: str) -> dict[str, Any]:
    work.ok("plan", "-out=p", *plan_args)
    user = USER.replace("FILTER", json.dumps(filter_)).replace("PICK", json.dumps(pick))
    work.write(work.ok("show", "-html", "p").stdout + user, "plan.html")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", f"--user-data-dir={work.scratch / 'browser'}",
             "--window-size=1400,900", f"--screenshot={work.scratch / 'plan.png'}", "--dump-dom"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    command = ["chromium", *flags, (work.dir / "plan.html").as_uri()]
    page = subprocess.run(command, env=work.env, capture_output=True, text=True, timeout=180).stdout
    if not (report := re.search(r'data-report="([^"]*)"', page)):
        raise Failed("the page's script did not run to its end")
    return dict(json.loads(html.unescape(report[1])))


def scenario_small_plan_with_hostile_text(engine: Path) -> None:
    with Workspace(engine) as work:
        work.write(f"""
        variable "cidr" {{ default = 1 }}
        resource "terraform_data" "subnet" {{ triggers_replace = var.cidr }}
        resource "terraform_data" "server" {{
          for_each         = toset(["web", "{HOSTILE}"])
          triggers_replace = [terraform_data.subnet.id, each.key]
        }}
        resource "terraform_data" "dns" {{ input = terraform_data.server["web"].id }}
        """)
        work.apply()
        seen = browse(work, "onerror", "create terraform_data.subnet", "-var=cidr=2")
        expect(seen["title"].startswith("Plan: 3 to add") and not seen["images"], "a name became markup")
        expect((seen["start"]["changes"], seen["start"]["steps"]) == (4, 7), f"at first: {seen['start']}")
        expect(seen["start"]["edges"] >= 6, "the order has no edges")
        expect(seen["filtered"]["changes"] == 1 and HOSTILE in seen["filtered"]["open"][0], "the filter lost the name")


def scenario_two_thousand_resources(engine: Path) -> None:
    with Workspace(engine) as work:
        work.write("".join(f"""
        resource "terraform_data" "tier{n}" {{
          count = 100
          input = {f"terraform_data.tier{n - 1}[count.index].id" if n else "count.index"}
        }}""" for n in range(20)))
        seen = browse(work, "tier7[42]", "create terraform_data.tier3[5]")
        expect((seen["start"]["changes"], seen["start"]["steps"]) == (2000, 2000), "the page lacks changes")
        expect((seen["filtered"]["changes"], seen["filtered"]["steps"]) == (1, 1), f"filtered: {seen['filtered']}")
        expect(seen["picked"]["open"] == ["+ terraform_data.tier3[5]"], "picking a step did not open its change")
        expect(seen["picked"]["edges"] > 0, "picking a step drew no edges")
