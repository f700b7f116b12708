"""What each parameter means, written once: for `--help`, the docstrings and the reference.

A key such as `sort.force` gives one function's own meaning of a name. Nothing here needs NumPy.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from gmmcolor.parameters import browsing, fitting, measuring, shapes, shared, video
from gmmcolor.parameters.base import Parameter

Function = TypeVar("Function", bound=Callable[..., Any])

PARAMETERS = {
    **shared.PARAMETERS,
    **fitting.PARAMETERS,
    **browsing.PARAMETERS,
    **measuring.PARAMETERS,
    **shapes.PARAMETERS,
    **video.PARAMETERS,
}


def parameter(function: str, name: str) -> Parameter:
    return PARAMETERS.get(f"{function}.{name}") or PARAMETERS[name]


def described(function: Function) -> Function:
    """Add a line for each of a public function's parameters to its docstring."""
    lines = [inspect.cleandoc(function.__doc__ or ""), ""]
    for name in inspect.signature(function).parameters:
        own = parameter(function.__name__, name)
        line = f"{name}: {own.text}"
        if isinstance(own.type, tuple):
            line += f" One of {', '.join(own.type)}."
        if own.default is not None:
            line += f" Default: {own.default}."
        lines.append(line)
    function.__doc__ = "\n".join(lines)
    return function
