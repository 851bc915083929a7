"""What all nodes share: their naming, their widgets, and the studio that they run in."""

from typing import Any, Literal, get_args, get_origin

from comfy_api.latest import io

from ..core.runtime.jobs import job
from ..core.runtime.settings import S, Settings
from .studio import HostStudio

_LARGEST_SAFE_INTEGER = 2**53 - 1  # in the browser


class Node(io.ComfyNode):
    """A subclass gives `define_schema`, and `run(studio, **inputs)`."""

    @classmethod
    def schema(cls, group: str, **fields: Any) -> io.Schema:
        return io.Schema(
            node_id=f"Atelier{cls.__name__}",
            display_name=f"{cls.__name__} (Atelier)",
            category=f"Atelier/{group}",
            description=cls.__doc__,
            hidden=[io.Hidden.unique_id],
            **fields,
        )

    @classmethod
    def execute(cls, **inputs: Any) -> io.NodeOutput:
        return job(cls.run)(HostStudio(cls.hidden.unique_id), **inputs)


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
            made.append(io.Float.Input(name, min=bounds["ge"], max=bounds["le"], step=0.01, round=0.001, **common))
        else:
            made.append(io.String.Input(name, multiline=name == "prompt", **common))
    return made


def read(settings: type[S], inputs: dict[str, Any]) -> S:
    return settings(**{name: value for name, value in inputs.items() if name in settings.model_fields})


def invert_switch(mask: str) -> Any:
    tooltip = f"Swap black and white in {mask}. Turn on for Load Image's mask of a transparent file."
    return io.Boolean.Input(f"invert_{mask}", default=False, optional=True, tooltip=tooltip)
