from dataclasses import dataclass


@dataclass(frozen=True)
class Parameter:
    """One keyword of the public functions, and the command-line option that sets it."""

    text: str
    type: type | tuple[str, ...] = str  # or its choices. A bool is a flag
    default: object = None  # as users should be told it
    metavar: str | None = None
    flags: tuple[str, ...] = ()  # if they are not just --its-name
    repeats: bool = False  # the option may be given several times
    flag_text: str | None = None  # for a flag that turns the keyword off
