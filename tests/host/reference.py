"""Writes the list of inputs on each node's help page from its schema. Run it after changing a node.

It is a list and not a table, because the host shows these pages in a narrow panel.
"""

import tempfile
from pathlib import Path

from comfy_server import ROOT, Server

HEADING = "## Inputs and outputs\n"
_LISTINGS = {("AtelierLoadArtist", "name"), ("AtelierLoadArtwork", "file")}  # depend on the user's files
_KINDS = {"BOOLEAN": "on or off", "STRING": "text", "COMBO": "a choice"}


def _inputs(inputs):
    for name, (kind, options) in {**inputs.get("required", {}), **inputs.get("optional", {})}.items():
        yield name, kind, options
        if kind == "COMFY_DYNAMICCOMBO_V3":
            yield from _inputs(options["options"][0]["inputs"])


def _values(node, name, kind, options):
    if kind == "COMFY_DYNAMICCOMBO_V3":
        return ", ".join(choice["key"] for choice in options["options"])
    if kind == "COMBO" and name != "folder" and (node, name) not in _LISTINGS:
        return ", ".join(options["options"])
    if "min" in options:
        return "a whole number" if name == "seed" else f"{options['min']:,} to {options['max']:,}"
    return _KINDS.get(kind, kind.removeprefix("ATELIER_").lower())


def _item(node, name, kind, options):
    default = options.get("default", "")
    default = ("off", "on")[default] if kind == "BOOLEAN" else str(default).removesuffix(".0")
    usual = f"; default {default}" if default and "\n" not in default else ""
    return f"- **{name}** ({_values(node, name, kind, options)}{usual}). {options['tooltip']}\n"


def help_page(info, page):
    """The page's title, its picture, its own prose, then the list of inputs."""
    title, _, prose = page.partition(HEADING)[0].partition("\n\n")
    name = info["name"].removeprefix("Atelier")
    picture = f"![An example of {name}](pictures/{name}.jpg)\n\n"
    plain, advanced = "", ""
    for each in _inputs(info["input"]):
        if each[2].get("advanced"):
            advanced += _item(info["name"], *each)
        else:
            plain += _item(info["name"], *each)
    outputs = ", ".join(f"`{name}`" for name in info["output_name"]) or "none"
    more = (
        advanced and f"\n### Advanced inputs\n\nPress **Show advanced inputs** on the node to see these.\n\n{advanced}"
    )
    return f"{title}\n\n{picture}{prose.removeprefix(picture)}{HEADING}\n{plain}\nOutputs: {outputs}.\n{more}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        for path in (ROOT / "web" / "docs").glob("*.md"):
            info = server.get(f"/object_info/{path.stem}")[path.stem]
            path.write_text(help_page(info, path.read_text("utf-8")), "utf-8")
