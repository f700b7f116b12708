"""Print docs/reference.md, from the public functions' signatures and docstrings."""

import inspect

import gmmcolor

HEADING = """# Reference

Made from the code by `make reference`. A parameter is the command's option of the same name:
`min_sd` is `--min-sd`. `cache=False` is `--no-cache`, and `classes` is `--class`."""


def public_functions():
    for prefix, module in (
        ("", gmmcolor),
        ("shapes.", gmmcolor.shapes),
        ("video.", gmmcolor.video),
    ):
        for name in module.__all__:
            if inspect.isfunction(function := getattr(module, name)):
                yield prefix + name, function
    yield "Model.save", gmmcolor.Model.save


def section(name, function):
    parameters = inspect.signature(function).parameters
    text, rows = [], []
    for line in inspect.getdoc(function).splitlines():
        parameter, _, meaning = line.partition(": ")
        if parameter in parameters:
            default = parameters[parameter].default
            shown = "required" if default is inspect.Parameter.empty else f"`{default!r}`"
            rows.append(f"| `{parameter}` | {shown} | {meaning} |")
        else:
            text.append(line)
    table = ["| Parameter | If left out | Meaning |", "|---|---|---|", *rows]
    return "\n".join([f"## {name}", "", *text, *table])


def reference():
    return "\n\n".join([HEADING, *(section(*pair) for pair in public_functions())]) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
