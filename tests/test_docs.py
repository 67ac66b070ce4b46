"""The docs' commands parse, their links lead somewhere, and the reference and the gallery are whole."""

import ast
import re
import shlex
from pathlib import Path

import pytest

from faultflux.cli import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))


def blocks(language, pages=PAGES):
    fenced = (re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M) for page in pages)
    return [text for found in fenced for kind, text in found if kind == language]


def test_every_command_parses():
    lines = [line for block in blocks("") for line in block.splitlines() if line.startswith("faultflux ")]
    assert len(lines) > 20
    for line in lines:
        typed = re.sub(r" \[-.*| >.*", "", line)  # without the optional parts of a usage, or a redirection
        assert build_parser().parse_args(shlex.split(typed, comments=True)[1:]).run


def test_the_reference_has_every_name_that_a_page_or_an_example_imports():
    reference = (ROOT / "docs" / "reference.rst").read_text("utf-8")
    listed = set(re.findall(r"^\.\. auto\w+:: (\S+)", reference, re.M))
    manual = blocks("python", [page for page in PAGES if page.name != "architecture.md"])
    imported = {
        (node.module, alias.name)
        for code in manual + [script.read_text("utf-8") for script in EXAMPLES]
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("faultflux")
        for alias in node.names
    }
    assert len(imported) > 10
    assert not [f"{module}.{name}" for module, name in imported if not {module, f"{module}.{name}"} & listed]


def test_the_gallery_has_every_example():
    gallery = (ROOT / "docs" / "gallery.md").read_text("utf-8")
    assert not [script.name for script in EXAMPLES if f"`examples/{script.name}`" not in gallery]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        assert (target := page.parent / file if file else page).exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
