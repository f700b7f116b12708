"""Print docs/reference.md, from the commands' options and the functions' docstrings."""

import inspect
import re
from collections import Counter
from typing import NamedTuple

import click

import gmmcolor
from gmmcolor.cli import gmmcolor as root

HEADING = """# Reference

Every command and its Python function, made from the code by `make reference`. Each option is
explained once: under [Shared options](#shared-options), or under the first command that takes it.
A row with no option is for Python only, and one with no keyword is for the shell only.
[Python](python.md) says what the functions return."""
SHARED, SHARED_BY = "Shared options", 4
COLUMNS = "| Option | Keyword | Default | Meaning |\n|---|---|---|---|"


class Row(NamedTuple):
    name: str  # as other sections refer to it
    option: str
    keyword: str
    default: str
    meaning: str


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


def commands(group=root, prefix=""):
    """In the order of --help, and named as their functions are."""
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name}.")
        else:
            yield prefix + name, command


def code(text):
    return f"`{text}`" if text else ""


def spelling(option):
    """As it is typed: `-o, --output DIR`."""
    if isinstance(option, click.Argument):
        return option.metavar or option.name.upper()
    flags = ", ".join(option.opts + option.secondary_opts)
    if option.is_flag:
        return flags
    if isinstance(option.type, click.Choice):
        return f"{flags} {'|'.join(option.type.choices)}"
    return f"{flags} {option.metavar or 'N'}"


def documented(function):
    """Its description, and the line about each parameter."""
    description, meanings = [], {}
    for line in inspect.getdoc(function).splitlines():
        name, _, meaning = line.partition(": ")
        if name in inspect.signature(function).parameters:
            meanings[name] = meaning
        else:
            description.append(line)
    return "\n".join(description).strip(), meanings


def option_row(option, parameter):
    meaning, _, default = option.help.removesuffix("]").partition("  [default: ")
    keyword = parameter.name if parameter else ""
    if option.is_flag and not option.secondary_opts:
        default = "off"
        if parameter:
            keyword += f"={not parameter.default}"
    elif parameter and parameter.default is None and isinstance(option.default, str):
        default += "; in Python, none"
    name = f"-o {option.metavar}" if option.name == "output" else option.opts[-1]
    return Row(name, spelling(option), keyword, default, meaning)


def rows(function, command):
    parameters, meanings = inspect.signature(function).parameters, documented(function)[1]
    options = {option.name: option for option in command.params} if command else {}
    for name in options | meanings:
        option = options.get(name)
        if isinstance(option, click.Option):
            yield option_row(option, parameters.get(name))
        else:
            meaning, _, default = meanings[name].partition(" Default: ")
            typed = spelling(option) if option else ""
            yield Row(typed or name, typed, name, default.removesuffix("."), meaning)


def table(rows):
    lines = [COLUMNS]
    for row in rows:
        cells = code(row.option), code(row.keyword), row.default, row.meaning
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines)


def usage(name, function, command):
    parameters = inspect.signature(function).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and p.name != "self"]
    if any(p.default is not p.empty for p in parameters):
        needed.append("...")
    call = f"gmmcolor.{name}({', '.join(needed)})"
    if command is None:
        return call
    words = [re.sub(r", \S+", "", spelling(option)) for option in command.params if option.required]
    return f"gmmcolor {' '.join([*name.split('.'), *words])} [OPTIONS]\n{call}"


def link(title):
    return f"[{title}](#{title.lower().replace(' ', '-').replace('.', '')})"


def section(title, own_rows, homes):
    """The rows that are explained here, and then where to find the others."""
    parts, elsewhere = [], {}
    for row in own_rows:
        elsewhere.setdefault(homes[row], []).append(row)
    if title in elsewhere:
        parts.append(table(elsewhere.pop(title)))
    for home, others in sorted(elsewhere.items()):
        parts.append(f"As under {link(home)}: {', '.join(code(row.name) for row in others)}.")
    return parts


def reference():
    functions, by_name = dict(public_functions()), dict(commands())
    titles = {name: name.replace(".", " ") for name in by_name}
    titles |= {name: name for name in functions if name not in by_name}
    taken = {name: list(rows(functions[name], by_name.get(name))) for name in titles}

    uses = Counter(row for own in taken.values() for row in own)
    shared = [row for row, count in uses.most_common() if count >= SHARED_BY]
    homes = dict.fromkeys(shared, SHARED)
    parts = [HEADING, " · ".join(map(link, titles.values())), f"## {SHARED}", table(shared)]
    for name, title in titles.items():
        homes = dict.fromkeys(taken[name], title) | homes
        parts += [f"## {title}", f"```\n{usage(name, functions[name], by_name.get(name))}\n```"]
        parts += [documented(functions[name])[0], *section(title, taken[name], homes)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
