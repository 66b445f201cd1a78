"""What all text files share: the errors of opening one, and which text is safe to write."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from censuslab.errors import InputError

_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Turn the failures of reading a file into messages."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text; save it again as UTF-8") from None


def check_plain(texts: Iterable[str]) -> None:
    """Refuse a name or a label that a spreadsheet would run, or that would not be read back."""
    for text in texts:
        if not text or text != text.strip() or not text.isprintable():
            raise InputError(f"{text!r} must be printable text, with no space at either end")
        if text[0] in "=+-@" and not _NEGATIVE_NUMBER.fullmatch(text):
            raise InputError(
                f"a spreadsheet would take {text!r} for a formula; "
                "a name or a label must not start with =, +, - or @"
            )
