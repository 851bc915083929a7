"""Writes the table of inputs on each node's help page from its schema. Run it after changing a node."""

import tempfile
from pathlib import Path

from comfy_server import ROOT, Server

HEADING = "## Inputs and outputs\n"
_LISTINGS = {("AtelierLoadArtist", "name"), ("AtelierLoadArtwork", "file")}  # depend on the user's files


def _rows(node, inputs):
    for name, (kind, options) in {**inputs.get("required", {}), **inputs.get("optional", {})}.items():
        default, values = options.get("default", ""), kind.removeprefix("ATELIER_").lower()
        choices = options.get("options", ())
        if kind == "COMFY_DYNAMICCOMBO_V3":
            values = ", ".join(choice["key"] for choice in choices)
        elif kind == "COMBO" and name != "folder" and (node, name) not in _LISTINGS:
            values = ", ".join(choices)
        elif "min" in options:
            values = "integer" if name == "seed" else f"{options['min']:,} to {options['max']:,}"
        cells = f"`{name}`", values, "" if "\n" in str(default) else str(default), options["tooltip"]
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"
        if kind == "COMFY_DYNAMICCOMBO_V3":
            yield from _rows(node, choices[0]["inputs"])


def help_page(info, page):
    """The page's own prose, then the generated part."""
    table = "| input | values | default | meaning |\n|---|---|---|---|\n" + "".join(_rows(info["name"], info["input"]))
    outputs = ", ".join(f"`{name}`" for name in info["output_name"]) or "none"
    return f"{page.partition(HEADING)[0]}{HEADING}\n{table}\nOutputs: {outputs}.\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        for name, info in server.get("/object_info").items():
            if name.startswith("Atelier"):
                path = ROOT / "web" / "docs" / f"{name}.md"
                path.write_text(help_page(info, path.read_text("utf-8")), "utf-8")
