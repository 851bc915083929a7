"""The manual's commands, code and links hold."""

import re
import shlex
from pathlib import Path

import making
import pytest
from PIL import Image

from comfyui_atelier.core.cli.grammar import parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "weights" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_command_shown_is_one_that_the_program_takes():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    lines = re.findall(r"^    (?:atelier|torchrun .*\.cli) (.*)$", text, re.MULTILINE)
    commands = {parser().parse_args(shlex.split(line, comments=True)).command for line in lines}
    assert commands >= {"paint", "decode", "dirdist", "imagine", "collage", "render", "train"}


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    making.sample("coffee").save("photo.jpg")
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL)
    exec(code, {})
    assert max(Image.open("mixed.png").size) == 2048 and Path("mixed.svg").exists() and Path("mixed.atelier").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
