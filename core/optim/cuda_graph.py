"""Runs a step as a CUDA graph, which spares the host from launching its kernels one by one."""

import ctypes
import functools
import logging
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import torch

_STEPS_AHEAD = 2  # enough to keep the device busy, and few enough for Cancel to feel immediate


class GraphedStep:
    """Calls `step` plainly once, captures it on the second call, and replays it from then on.

    On another device than CUDA, and after a capture that fails, it just calls `step`.
    """

    def __init__(
        self, step: Callable[[], None], device: torch.device, generator: torch.Generator | None, capture: bool
    ) -> None:
        self._step, self._device, self._generator = step, device, generator
        self._captures = capture and device.type == "cuda"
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
            _release_memory(self._device)

    def __call__(self) -> None:
        if not self._captures:
            self._step()
            return
        with torch.cuda.device(self._device):
            if not self._warm:
                self._on_side_stream(self._step)
                self._warm = True
            elif not self._replayed():
                self._captures = False
                self.forget()
                self._step()

    def _replayed(self) -> bool:
        """Whether the step was taken. A capture only records, so one that fails has changed no tensor."""
        try:
            if self._graph is None:
                self._on_side_stream(self._capture)
            assert self._graph is not None
            self._graph.replay()  # under cudaMallocAsync, this is where memory can run out
        except Exception as error:  # a fault of the step's own comes up again when it runs plainly
            _log_once(error.__context__ or error)
            return False
        self._running.append(torch.cuda.current_stream().record_event())
        if len(self._running) > _STEPS_AHEAD:
            self._running.popleft().synchronize()
        return True

    def _on_side_stream(self, work: Callable[[], None]) -> None:
        main, side = torch.cuda.current_stream(), _side_stream(self._device)
        side.wait_stream(main)
        with torch.cuda.stream(side):
            work()
        main.wait_stream(side)

    def _capture(self) -> None:
        torch.cuda.synchronize()
        torch.cuda.empty_cache()  # the graph has a pool of its own, and can't use what the first step freed
        graph, pool = torch.cuda.CUDAGraph(), torch.cuda.graph_pool_handle()
        if self._generator is not None and torch.__version__ < "2.14":  # later ones find it themselves
            graph.register_generator_state(self._generator)
        try:
            # The host's other threads may go on using the device meanwhile.
            graph.capture_begin(pool=pool, capture_error_mode="thread_local")
            try:
                self._step()
            finally:
                graph.capture_end()
        except Exception:
            graph.reset()
            _leave_capture_mode(pool, self._generator)
            raise
        self._graph = graph


@functools.cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """One stream for all captures, since cuBLAS keeps a workspace for each stream that it meets."""
    return torch.cuda.Stream(device)


def _leave_capture_mode(pool: tuple[int, int], generator: torch.Generator | None) -> None:
    """After a spoilt capture, many versions of torch leave the allocator and the generators unusable."""
    index = torch.cuda.current_device()
    for each in filter(None, (generator, torch.cuda.default_generators[index])):
        each.graphsafe_set_state(each.clone_state())
    # torch has no public way to do this, and has renamed the private one.
    for name in ("_cuda_endAllocateToPool", "_cuda_endAllocateCurrentStreamToPool"):
        with suppress(AttributeError, RuntimeError):  # the latter where torch has cleaned up itself
            getattr(torch._C, name)(index, pool)
            torch._C._cuda_releasePool(index, pool)


def _release_memory(device: torch.device) -> None:
    torch.cuda.empty_cache()
    if torch.cuda.get_allocator_backend() == "cudaMallocAsync" and not torch.version.hip:
        # The driver then keeps a dropped graph's memory from the host's models, and torch never asks for it back.
        with suppress(OSError):
            driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
            driver.cuDeviceGraphMemTrim(device.index or 0)


_logged: set[str] = set()


def _log_once(error: BaseException) -> None:
    if (kind := type(error).__name__) not in _logged:
        _logged.add(kind)
        logging.getLogger("atelier").warning("Atelier takes slower steps, as a CUDA graph failed: %s: %s", kind, error)
