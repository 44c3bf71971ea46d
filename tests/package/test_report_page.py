"""A campaign's page, as Chromium lays it out."""

import html
import json
import re
import shutil
import subprocess

import onnx
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")

HOSTILE = "</text></svg><img src=x onerror=alert(1)>"
SEED = '<ir_version: 8, opset_import: ["" : 17]> g (float[2, 3] x) => (y) { h = Neg(x) y = Add(h, x) }'
PATTERNS = """
pattern leaky (float[S...] x) => (y) { r = LeakyRelu(x) y = Abs(r) }
pattern plain (float[S...] x) => (y) { r = Relu(x) y = Abs(r) }
"""
REWRITER = f"""
import onnx

def drop_abs(model):
    made = [node.output[0] for node in model.graph.node if node.op_type.endswith("Relu")]
    for index, node in reversed(list(enumerate(model.graph.node))):
        if node.op_type == "Abs" and node.input[0] in made:
            name = {HOSTILE!r} + str(index)
            model.graph.node.insert(index + 1, onnx.helper.make_node("Identity", [name], node.output))
            node.op_type, node.output[0] = "Identity", name
"""
# The page runs no script, so one in a frame around it takes the measurements.
FRAME = """<iframe src="{page}" width="{width}" height="800" onload="measure(this.contentDocument)"></iframe>
<output></output><script>
function measure(page) {{
  const all = (selector, within = page) => [...within.querySelectorAll(selector)];
  const place = element => element.getBoundingClientRect().toJSON();
  const text = selector => all(selector).map(element => element.textContent);
  const box = group => ({{
    classes: [...group.classList], place: place(group.firstChild), fill: getComputedStyle(group.firstChild).fill,
    lines: all("text", group).map(line => ({{text: line.textContent, place: place(line)}}))}});
  document.querySelector("output").textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    clipped: all(".card").filter(card => card.scrollWidth > card.clientWidth).length,
    foreign: all("img, script, link, iframe").length,
    links: all("a").map(link => link.getAttribute("href")),
    ids: all("[id]").map(element => element.id),
    headings: text(".finding h3"), differences: text(".difference"), inputs: text(".inputs"),
    proofs: all(".proofs tr:has(td)").map(row => all("td", row).map(cell => cell.textContent)),
    figures: all("figure").map(figure => ({{
      name: figure.querySelector("b").textContent, place: place(figure), boxes: all("g", figure).map(box)}}))}});
}}
</script>"""


def lay_out(folder, width):
    frame = folder.parent / "frame.html"
    frame.write_text(FRAME.format(page=(folder / "report.html").as_uri(), width=width))
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--allow-file-access-from-files"]
    command = ["chromium", *options, f"--user-data-dir={folder.parent / 'profile'}", "--dump-dom", frame.as_uri()]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True).stdout
    return json.loads(html.unescape(re.search("<output>(.+)</output>", printed, re.S)[1]))


@pytest.fixture(scope="module")
def campaign(graftsmith, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    for name, text in {"seed.gs": SEED, "patterns.gs": PATTERNS, "mine.py": REWRITER}.items():
        (folder / name).write_text(text)
    options = ["--patterns", "patterns.gs", "--corpus", "seed.gs", "--near-misses", 0, "--threads", 1]
    graftsmith("run", "--target", "mine:drop_abs", "-n", 12, *options, "-o", "out", cwd=folder, status=1)
    return folder / "out"


@pytest.fixture(scope="module")
def page(campaign):
    return lay_out(campaign, 1200)


def operators(figure, style):
    return [box["lines"][0]["text"] for box in figure["boxes"] if box["classes"] == [style]]


def inside(inner, outer):
    sides = [inner[side] - outer[side] for side in ("left", "top")]
    return min(sides + [outer[side] - inner[side] for side in ("right", "bottom")]) > -1


def overlap(a, b):
    return a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]


def test_a_finding_is_drawn_before_and_after(page, campaign):
    before, after = page["figures"][:2]
    assert (before["name"], after["name"]) == ("Before.", "After.")
    assert before["place"]["right"] <= after["place"]["left"]
    assert (operators(before, "graft"), operators(after, "new")) == (["LeakyRelu", "Abs"], ["Identity", "Identity"])
    assert json.loads((campaign / "findings/1/finding.json").read_text())["title"] in page["headings"][0]
    fills = {" ".join(box["classes"]): box["fill"] for box in before["boxes"] + after["boxes"]}
    assert len({fills[style] for style in ("op", "port", "graft", "new", "port differs")}) == 5


def test_the_differing_element_is_shown_with_both_values(page, campaign):
    difference = json.loads((campaign / "findings/1/finding.json").read_text())["difference"]
    place = difference["output"] + (str(difference["index"]) if difference["index"] else "")
    values = [f"{difference[side]:g}" for side in ("expected", "actual")]
    assert page["differences"][0] == f"{place} is {values[0]} before and {values[1]} after."
    marked = [box for figure in page["figures"][:2] for box in figure["boxes"] if "differs" in box["classes"]]
    assert [box["lines"][1]["text"] for box in marked] == [f"{place} = {value}" for value in values]


def test_the_inputs_of_the_difference_are_shown(page, campaign):
    tensor = onnx.load_tensor(campaign / "findings/1/test_data_set_0/input_0.pb")
    assert page["inputs"][0].startswith(f"Given {tensor.name} = {{{onnx.numpy_helper.to_array(tensor).flat[0]:g}")


def test_the_proofs_of_each_pass_are_listed(graftsmith, page, campaign):
    counts = graftsmith.json("report", campaign)["proofs"]["drop_abs"]
    assert counts["proved"] and counts["refuted"]
    assert page["proofs"] == [["drop_abs", *(str(counts[key]) for key in ("proved", "refuted", "undecided")), ""]]


def test_names_stay_text(page):
    assert page["foreign"] == 0
    assert any(HOSTILE in line["text"] for box in page["figures"][1]["boxes"] for line in box["lines"])


def test_every_link_leads_somewhere(page, campaign):
    assert "findings/1/optimised.onnx" in page["links"]
    assert [link for link in page["links"] if link[1:] not in page["ids"] and not (campaign / link).exists()] == []


def test_nothing_overflows_or_overlaps_on_a_desk_or_a_phone(page, campaign):
    assert page["clipped"] == 0
    for laid_out in (page, lay_out(campaign, 375)):
        assert laid_out["overflow"] == 0
        for figure in laid_out["figures"]:
            boxes = figure["boxes"]
            assert all(inside(box["place"], figure["place"]) for box in boxes)
            assert all(inside(line["place"], box["place"]) for box in boxes for line in box["lines"])
            assert not any(overlap(a["place"], b["place"]) for a in boxes for b in boxes if a is not b)


def test_a_campaign_of_the_first_release_is_drawn(graftsmith, root, tmp_path):
    folder = shutil.copytree(root / "tests/data/releases/0.1.0/campaign", tmp_path / "old")
    graftsmith("report", folder)
    laid_out = lay_out(folder, 1200)
    assert [(figure["name"], bool(figure["boxes"])) for figure in laid_out["figures"]] == [("Before.", True)] * 2
