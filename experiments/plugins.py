"""Defenses and attacks by name: ours, or the user's own as `file.py:name` or `module:name`.

Only names travel to worker processes, and each worker loads the code for itself.
"""

import importlib
import inspect
import runpy
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from censuslab import Attack, Defense, InputError, Reconstruction, Release


def source_file(name: str) -> Path | None:
    """The file in `file.py:name`, or None for any other name."""
    source = name.rpartition(":")[0]
    return Path(source) if source.endswith(".py") else None


def defense_options(name: str) -> list[str]:
    """The names of the keywords that the defense takes."""
    found = _find_defense(name)
    return list(inspect.signature(found).parameters)[0 if inspect.isclass(found) else 3 :]


def make_defense(name: str, options: Mapping[str, Any]) -> Defense:
    """The defense with these options: a class is built from them, a function is given them."""
    return _configured(name, _find_defense(name), options, ("population", "tables", "rng"))


def make_attack(name: str, options: Mapping[str, Any], **settings: Any) -> Attack:
    """The attack with these options. `settings` of `attack.reconstruct` apply to ours alone."""
    if ":" in name:
        return partial(_checked, name, _configured(name, _load(name), options, ("release", "rng")))
    import attack

    method = _known("method", name, attack.METHODS)
    arguments = {**settings, **options, "method": method}
    return _configured(name, attack.reconstruct, arguments, ("release", "rng"))


def _find_defense(name: str) -> Callable[..., Any]:
    if ":" in name:
        return _load(name)
    from defense import DEFENSES

    return DEFENSES[_known("defense", name, DEFENSES)]


def _known(kind: str, name: str, names: Iterable[str]) -> str:
    if name.lower() not in names:
        raise InputError(
            f"unknown {kind} '{name}'; choose from {', '.join(names)}, "
            "or name your own as file.py:name or module:name"
        )
    return name.lower()


def _configured(
    name: str, found: Callable[..., Any], options: Mapping[str, Any], arguments: tuple[str, ...]
) -> Callable[..., Any]:
    is_class = inspect.isclass(found)
    signature = inspect.signature(found)
    try:
        signature.bind(*(() if is_class else arguments), **options)
    except TypeError as error:
        call = [*(() if is_class else arguments), *(f"{option}=..." for option in options)]
        raise InputError(f"cannot call {name}({', '.join(call)}): {error}") from None
    return found(**options) if is_class else partial(found, **options)


def _checked(
    name: str, attack: Attack, release: Release, rng: np.random.Generator
) -> Reconstruction:
    reconstruction = attack(release, rng)
    if not isinstance(reconstruction, Reconstruction):
        raise InputError(
            f"{name} must return a Reconstruction, not {type(reconstruction).__name__}"
        )
    return reconstruction


def _load(name: str) -> Callable[..., Any]:
    source, _, attribute = name.rpartition(":")
    if path := source_file(name):
        if not path.is_file():
            raise InputError(f"{name}: there is no file {path}")
        members = _run(path.resolve(), path.stat().st_mtime_ns)
    else:
        members = _import(source)
    if not callable(members.get(attribute)):
        raise InputError(f"{source} defines no function or class '{attribute}'")
    return members[attribute]


@cache
def _run(path: Path, version: int) -> dict[str, Any]:
    """The file's globals. `version` is in the cache's key so that an edited file runs again."""
    _allow_imports_from(path.parent)
    return runpy.run_path(str(path), run_name=f"censuslab_plugin_{path.stem}")


def _import(module: str) -> dict[str, Any]:
    _allow_imports_from(Path.cwd())
    if not all(part.isidentifier() for part in module.split(".")):
        raise InputError(f"'{module}' is neither a module's name nor a .py file")
    try:
        return vars(importlib.import_module(module))
    except ModuleNotFoundError as error:
        raise InputError(f"cannot import {module}: {error}") from None


def _allow_imports_from(folder: Path) -> None:
    # Last on the path, so that a user's attack.py does not hide our package of that name.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
