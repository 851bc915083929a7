"""What all nodes share: their naming, their widgets, and the studio that they run in."""

from typing import Any, ClassVar, Literal, get_args, get_origin

from comfy_api.latest import io

from ..core.artwork import Layer
from ..core.render.warm_up import warm_up
from ..core.runtime.jobs import job
from ..core.runtime.settings import Settings
from . import stopping
from .studio import HostStudio

_LARGEST_SAFE_INTEGER = 2**53 - 1  # in the browser
_FLOAT_STEP = 0.005  # the browser rounds a number to as many decimals as its widget's step has
_AMERICAN = {"colour": "color", "grey": "gray", "optimis": "optimiz", "centre": "center"}


class Node(io.ComfyNode):
    """A subclass gives `define_schema`, and `run(studio, **inputs)`."""

    aliases: ClassVar[tuple[str, ...]] = ()  # more words that find the node in a search; American spellings are added
    purpose: ClassVar[str] = ""  # joins the title, since the host's search ranks any title above an alias
    refines: ClassVar[tuple[type[Layer], ...]] = ()  # the layers whose kernels it needs, so that a first run can say so

    @classmethod
    def node_id(cls) -> str:
        return f"Atelier{cls.__name__}"

    @classmethod
    def schema(cls, group: str, **fields: Any) -> io.Schema:
        return io.Schema(
            node_id=cls.node_id(),
            display_name=f"{': '.join(filter(None, (cls.__name__, cls.purpose)))} (Atelier)",
            category=f"Atelier/{group}",
            description=cls.__doc__,
            search_aliases=list(dict.fromkeys([*cls.aliases, *map(_american, cls.aliases)])),
            **fields,
        )

    @classmethod
    def execute(cls, **inputs: Any) -> io.NodeOutput:
        studio = HostStudio()
        warm_up(studio.part(0, 0), cls.refines)
        output = job(cls.run)(studio, **inputs)
        studio.show_result(output.args)
        return output


class StoppableNode(Node):
    """Has a "Stop and keep" button. After a press `studio.stopping()` is true, and `run` returns its work so far."""

    @classmethod
    def fingerprint_inputs(cls, **inputs: Any) -> Any:
        """A subclass with a fingerprint of its own must include this one."""
        return stopping.fingerprint(cls.__name__, inputs)


def _american(words: str) -> str:
    for british, american in _AMERICAN.items():
        words = words.replace(british, american)
    return words


def number(name: str, low: float, high: float, **options: Any) -> Any:
    """A widget for a float, which keeps three decimals."""
    return io.Float.Input(name, min=low, max=high, step=_FLOAT_STEP, **options)


def widgets(settings: type[Settings], defaults: Settings | None = None) -> list[Any]:
    """A widget for each field, in order. Saved workflows are positional, so new fields must go last.

    All are optional, so a workflow sent through the API may leave any out.
    """
    made = []
    for name, field in settings.model_fields.items():
        kind, extra = field.annotation, field.json_schema_extra
        common = {
            "default": getattr(defaults, name) if defaults else field.default,
            "tooltip": field.description,
            "advanced": isinstance(extra, dict) and extra["advanced"],
            "optional": True,
        }
        bounds = {key: getattr(each, key) for each in field.metadata for key in ("ge", "le") if hasattr(each, key)}
        if kind is bool:
            made.append(io.Boolean.Input(name, **common))
        elif get_origin(kind) is Literal:
            made.append(io.Combo.Input(name, list(get_args(kind)), **common))
        elif kind is int:
            control = io.ControlAfterGenerate.fixed if name == "seed" else None
            high = min(bounds["le"], _LARGEST_SAFE_INTEGER)
            made.append(io.Int.Input(name, min=bounds["ge"], max=high, control_after_generate=control, **common))
        elif kind is float:
            made.append(number(name, bounds["ge"], bounds["le"], **common))
        else:
            made.append(io.String.Input(name, multiline=name == "prompt", **common))
    return made


def read[S: Settings](settings: type[S], inputs: dict[str, Any]) -> S:
    return settings(**{name: value for name, value in inputs.items() if name in settings.model_fields})


def invert_switch(mask: str) -> Any:
    tooltip = f"Swap black and white in {mask}. Turn on for Load Image's mask of a transparent file."
    return io.Boolean.Input(f"invert_{mask}", default=False, optional=True, advanced=True, tooltip=tooltip)
