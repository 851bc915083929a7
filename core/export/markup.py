"""The parts of an SVG file that the drawing and the plot share."""

import io
import re
from xml.etree.ElementTree import Element, ElementTree, SubElement

_NAMESPACES = {
    "xmlns": "http://www.w3.org/2000/svg",
    "xmlns:xlink": "http://www.w3.org/1999/xlink",
    "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape",
}


def document(width: str, height: str, view_box: str) -> Element:
    return Element("svg", _NAMESPACES, width=width, height=height, viewBox=view_box)


def group(parent: Element, name: str, label: str) -> Element:
    """Inkscape shows a group's label, and other programs its id, which is `name`."""
    return SubElement(parent, "g", {"id": name, "inkscape:label": text(label)})


def layer(root: Element, name: str, label: str) -> Element:
    element = group(root, name, label)
    element.set("inkscape:groupmode", "layer")
    return element


def text(typed: str) -> str:
    """A name without the characters that XML can't hold."""
    return re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", typed)


def to_bytes(root: Element) -> bytes:
    stream = io.BytesIO()
    ElementTree(root).write(stream, "utf-8", xml_declaration=True)
    return stream.getvalue()
