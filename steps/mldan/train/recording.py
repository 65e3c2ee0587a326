"""A small training step on a CPU, as a list of torch's kernels that is run again and again.

Such a step spends a third of its time in Python, in autograd and in allocating. A recording runs
the same kernels on the same memory, as a CUDA graph does, so it gives the same bits.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

Kernel = Callable[[], object]
aten, CPU = torch.ops.aten, torch.DispatchKey.CPU
# Their results' memory stays in place, so there is nothing to do again.
ONCE = (aten._unsafe_view.default, aten.empty.memory_format)
COPIES = (aten._to_copy.default, aten.clone.default)


class Recording:
    """The first step runs as usual, since it may make state. The second is recorded."""

    def __init__(self) -> None:
        self._calls = 0
        self._kernels: list[Kernel] | None = None

    def __call__(self, step: Callable[[], None]) -> None:
        self._calls += 1
        if self._kernels:
            with torch.inference_mode():
                for kernel in self._kernels:
                    kernel()
        elif self._calls == 2:
            with _Recorder() as recorder:
                step()
            self._kernels = recorder.kernels if recorder.repeatable else None
        else:
            step()


class _Recorder(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.kernels: list[Kernel] = []
        self.repeatable = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Otherwise torch imports its compiler, which takes a second.

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        if _passes_through_python(op, args):
            self.repeatable = False
        elif not (op.is_view or op in ONCE or torch.Tag.inplace_view in op.tags):
            named = {name: _pinned(value) for name, value in (kwargs or {}).items()}
            self.kernels.append(_kernel(op, _pinned(args), named, _pinned(_listed(result))))
        return result


def _passes_through_python(op: Any, args: Any) -> bool:
    """Whether values leave the tensors, enter them, or decide a shape."""
    if op is aten.index.Tensor:
        return any(index is not None and index.dtype == torch.bool for index in args[1])
    varying = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
    return op is aten.lift_fresh.default or not varying.isdisjoint(op.tags)


def _listed(result: Any) -> list[Tensor | None]:
    return [result] if isinstance(result, Tensor) else list(result or ())


def _pinned(value: Any) -> Any:
    """The same memory, in the shape that it has now."""
    if isinstance(value, list | tuple):
        return list(map(_pinned, value))
    return value.detach() if isinstance(value, Tensor) else value


def _kernel(op: Any, args: list[Any], named: dict[str, Any], outputs: list[Any]) -> Kernel:
    if op._schema.is_mutable:
        return partial(op._op, *args, **named)
    if op in COPIES:
        return partial(outputs[0].copy_, args[0])
    # A loss's `out=` form may use its one number's place as scratch space of another shape.
    if (writer := _writing_into_outputs(op)) and all(o is not None and o.ndim for o in outputs):
        names = (each.name for each in writer._schema.arguments if each.is_out)
        return partial(writer._op, *args, **named, **dict(zip(names, outputs, strict=True)))
    return partial(_copying_into, outputs, partial(op._op, *args, **named))


def _copying_into(outputs: list[Tensor | None], compute: Callable[[], Any]) -> None:
    for output, value in zip(outputs, _listed(compute()), strict=True):
        if output is not None and value is not None:
            output.copy_(value)


@cache
def _writing_into_outputs(op: Any) -> Any:
    """The operator's `out=` form, if that has a kernel of its own."""

    def inputs(form: Any) -> list[tuple[str, str]]:
        return [(each.name, str(each.type)) for each in form._schema.arguments if not each.is_out]

    for form in (getattr(op.overloadpacket, name) for name in op.overloadpacket.overloads()):
        writes = any(each.is_out for each in form._schema.arguments)
        if writes and inputs(form) == inputs(op) and form.has_kernel_for_dispatch_key(CPU):
            return form
    return None
