"""Runs a step as a CUDA graph, which spares the host from launching its kernels one by one."""

import functools
from collections import deque
from collections.abc import Callable

import torch

_STEPS_AHEAD = 2  # enough to keep the device busy, and few enough for Cancel to feel immediate


@functools.cache
def _stream(device: torch.device) -> torch.cuda.Stream:
    """One stream for all captures, since cuBLAS keeps a workspace for each stream that it meets."""
    return torch.cuda.Stream(device)


class GraphedStep:
    """Calls `step` plainly once, captures it on the second call, and replays it from then on.

    Where it can't capture, it just calls `step`.
    """

    def __init__(
        self, step: Callable[[], None], device: torch.device, generator: torch.Generator | None, capture: bool
    ) -> None:
        self._step, self._device, self._generator = step, device, generator
        # With cudaMallocAsync a graph's memory isn't mapped while it is captured, and Triton refuses its pointers.
        self._captures = capture and device.type == "cuda" and torch.cuda.get_allocator_backend() == "native"
        self._graph: torch.cuda.CUDAGraph | None = None
        self._warm = False
        self._running: deque[torch.cuda.Event] = deque()

    def __enter__(self) -> "GraphedStep":
        return self

    def __exit__(self, *_: object) -> None:
        self.forget()

    def forget(self) -> None:
        """Drop the graph and its memory. The next call starts afresh, so shapes may change."""
        self._warm = False
        if self._graph is not None:
            torch.cuda.synchronize(self._device)
            self._graph = None
            torch.cuda.empty_cache()

    def __call__(self) -> None:
        if not self._captures:
            self._step()
            return
        with torch.cuda.device(self._device):
            if not self._warm:
                self._aside(self._step)
                self._warm = True
                return
            if self._graph is None:
                self._aside(self._capture)
            assert self._graph is not None
            self._graph.replay()
            self._running.append(torch.cuda.current_stream().record_event())
            if len(self._running) > _STEPS_AHEAD:
                self._running.popleft().synchronize()

    def _aside(self, work: Callable[[], None]) -> None:
        main, side = torch.cuda.current_stream(), _stream(self._device)
        side.wait_stream(main)
        with torch.cuda.stream(side):
            work()
        main.wait_stream(side)

    def _capture(self) -> None:
        torch.cuda.synchronize()
        torch.cuda.empty_cache()  # the graph has a pool of its own, and can't use what the first step freed
        graph = torch.cuda.CUDAGraph()
        if self._generator is not None:
            graph.register_generator_state(self._generator)
        # The host's other threads may go on using the device meanwhile.
        graph.capture_begin(capture_error_mode="thread_local")
        try:
            self._step()
        finally:
            graph.capture_end()
        self._graph = graph
