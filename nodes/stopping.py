"""Stop and keep: end a node's run early, and let the workflow go on with the work so far."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from comfy_execution.utils import get_executing_context


@dataclass
class Execution:
    """One node in one job. The host calls a node once for each item of a list, and one stop ends them all."""

    job: str
    node: str  # in a subgraph, a path such as 7:3
    stopped: bool = False


_current = Execution("", "")
_widgets: dict[str, str] = {}  # by node, as it was last queued
_stops = Counter[str]()  # by widgets, since the host's cache knows a node by its inputs and not by its id


def current() -> Execution:
    """The execution that the caller is part of."""
    global _current
    context = get_executing_context()
    if (_current.job, _current.node) != (context.prompt_id, context.node_id):
        _current = Execution(context.prompt_id, context.node_id)
    return _current


def stop(node: str, jobs: Collection[str]) -> None:
    """Stop a node if it is running in one of these jobs. Other workflows use the same ids for other nodes."""
    running = _current
    if running.job in jobs and running.node in _widgets and running.node.rpartition(":")[2] == node:
        running.stopped = True
        _stops[_widgets[running.node]] += 1


def fingerprint(kind: str, inputs: dict[str, Any]) -> int:
    """Changes whenever such a node is stopped, so that the host never reuses a stopped result."""
    widgets = _widgets[get_executing_context().node_id] = repr((kind, sorted(inputs.items())))
    return _stops[widgets]
