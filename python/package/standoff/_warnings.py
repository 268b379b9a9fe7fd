"""Warnings, in Python's own words."""

import inspect
import re
import warnings

# The importer's advice names the command's options.
_KEYWORDS = [
    (r"add --(enable|disable) ([^,\n]*),([^\n]*)", r'give \1=[("\2", "\3")]'),
    (r"--continuous (\w+)", r'continuous="\1"'),
    (r"--origin X,Y,Z", "origin="),
    (r"--origin (\S+)", r"origin=[\1]"),
    (r"--solid", "solid=True"),
    (r"add --visuals", "give visuals=True"),
    (r"--package-path", "package_paths="),
    (r"--(flash|disable)", r"\1="),
    (r": give --pair-margin", ""),
]


class FileWarning(UserWarning):
    """Something in a file was left out, moved or guessed at, or the model made from it needs a look."""


class InputWarning(UserWarning):
    """An argument is suspect, or could be read in two ways."""


def with_keywords(message: str) -> str:
    for option, keyword in _KEYWORDS:
        message = re.sub(option, keyword, message)
    return message


def warn(messages: list[str], category: type[Warning]) -> None:
    """Warns at the line that called the package."""
    for message in messages:
        frame, level = inspect.currentframe(), 1
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(with_keywords(message), category, stacklevel=level)
