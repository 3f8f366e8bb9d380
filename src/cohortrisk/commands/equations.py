"""`cohortrisk equations`: what is shipped."""

from shutil import get_terminal_size

from cohortrisk.models.equations.format import list_equations


def equations() -> None:
    print(list_equations(min(get_terminal_size((100, 0)).columns, 120)))
