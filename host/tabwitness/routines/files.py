"""Routines on disk: one TOML file each, for people to read and edit."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tabwitness.protocol.base import explain
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.routines import Each, Open, Replay, Routine, RoutineSummary
from tabwitness.settings import config_file, write_private
from tabwitness.tools.sheets import column_key, decode, read_table
from tabwitness.tools.templates import SLOT

NAME = re.compile(r"\w[\w -]{0,59}(?<! )")


def routines_folder() -> Path:
    return config_file().with_name("routines")


def file_of(name: str) -> Path:
    if not NAME.fullmatch(name):
        raise SetupError(
            f"{name[:80]!r} cannot name a routine. Use up to 60 letters, digits, spaces, - and _."
        )
    return routines_folder() / f"{name}.toml"


def existing(name: str) -> Path:
    if not (file := file_of(name)).is_file():
        names = ", ".join(sorted(each.stem for each in routines_folder().glob("*.toml")))
        raise SetupError(f"There is no routine {name!r}. There are: {names or 'none'}.")
    return file


def require_free(name: str) -> Path:
    if (file := file_of(name)).exists():
        raise SetupError(f"There is a routine {name!r} already. Delete it, or choose another name.")
    return file


def parse_routine(source: str, text: str) -> Routine:
    try:
        document = tomllib.loads(text)
        if isinstance(version := document.get("format"), int) and version > 1:
            raise SetupError(f"{source} was written by a newer Tabwitness. Upgrade Tabwitness.")
        return Routine.model_validate(document)
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{source} is not valid TOML: {error}.") from error
    except ValidationError as error:
        where = re.sub(r"steps\.(\d+)", lambda found: f"step {int(found[1]) + 1}", explain(error))
        raise SetupError(f"{source} is not a routine: {where}.") from error


def load_routine(name: str) -> Routine:
    file = existing(name)
    return parse_routine(str(file), decode(str(file), file.read_bytes()))


def list_routines() -> list[RoutineSummary]:
    def summary(name: str) -> RoutineSummary:
        try:
            routine = load_routine(name)
        except (SetupError, OSError) as error:
            return RoutineSummary(name=name, description="", parameters={}, problem=str(error))
        return RoutineSummary(
            name=name, description=routine.description, parameters=routine.parameters
        )

    return [summary(file.stem) for file in sorted(routines_folder().glob("*.toml"))]


def _as_toml(key: str, value: Any) -> Any:
    """Steps, fields and parameters are tables. Whatever is smaller goes on one line."""
    import tomlkit

    def inline(node: Any) -> Any:
        if isinstance(node, dict):
            (table := tomlkit.inline_table()).update(
                {name: inline(each) for name, each in node.items()}
            )
            return table
        if isinstance(node, list):
            (array := tomlkit.array()).extend(map(inline, node))
            return array.multiline(len(array.as_string()) > 80 and isinstance(node[0], dict))
        return node

    if key == "steps":
        last = ("items", "fields", "steps")
        order = sorted(
            {name for step in value for name in step},
            key=lambda name: (
                name != "do",
                name != "role",
                name in last and last.index(name) + 1,
                name,
            ),
        )
        return [
            {name: _as_toml(name, step[name]) for name in order if name in step} for step in value
        ]
    return (
        {name: inline(each) for name, each in value.items()}
        if key in ("fields", "parameters")
        else inline(value)
    )


def save_routine(name: str, routine: Routine) -> Path:
    import tomlkit

    file = require_free(name)
    document = {
        key: _as_toml(key, value)
        for key, value in routine.model_dump(exclude_defaults=True).items()
    }
    write_private(file, tomlkit.dumps(document))
    return file


def _slots(node: Any) -> list[str]:
    if isinstance(node, dict):
        return _slots([value for key, value in node.items() if key != "items"])
    if isinstance(node, list):
        return list(dict.fromkeys(slot for each in node for slot in _slots(each)))
    return SLOT.findall(node) if isinstance(node, str) else []


def _lists(routine: Routine) -> list[Each]:
    """The steps that rows are for. With none, the whole routine runs once for each row."""
    if lists := [step for step in routine.steps if isinstance(step, Each)]:
        return lists
    first, *rest = routine.steps
    if not isinstance(first, Open) or first.tab != 1:
        raise SetupError("To run on rows, a routine must start by opening a page.")
    routine.steps = [each := Each.model_validate({"do": "each", "url": first.url, "steps": rest})]
    return [each]


def prepare(
    name: str,
    routine: Routine,
    values: Mapping[str, str],
    rows: tuple[str, bytes] | list[dict[str, str]] | None = None,
) -> Replay:
    """With `rows`, each slot needs a column or a value: a misspelt header must not fall back."""
    slots = {
        column_key(slot): slot
        for slot in (*_slots(routine.model_dump()["steps"]), *routine.parameters)
    }
    if unknown := [key for key in values if column_key(key) not in slots]:
        raise SetupError(
            f"{name} has no parameter {unknown[0]!r}. It has: "
            f"{', '.join(slots.values()) or 'none'}."
        )
    routine.parameters |= {slots[column_key(key)]: value for key, value in values.items()}
    if rows:
        own_items = any(isinstance(step, Each) for step in routine.steps)
        settled = set(map(column_key, routine.parameters if own_items else values))
        lists = _lists(routine)
        wanted = [
            slot
            for slot in _slots([each.model_dump() for each in lists])
            if column_key(slot) not in settled
        ]
        if not wanted:
            raise SetupError(f"{name} has no parameter left for the rows to fill.")
        records = rows if isinstance(rows, list) else read_table(*rows, wanted)
        keys = set(map(column_key, wanted))
        if not all(keys <= set(map(column_key, record)) for record in records):
            raise SetupError(f"Each row needs {', '.join(wanted)}.")
        for each in lists:
            each.items = [
                {title: cell for title, cell in record.items() if column_key(title) in keys}
                for record in records
            ]
    for step in routine.steps:
        for given in step.items if isinstance(step, Each) else [{}]:
            known = set(map(column_key, [*routine.parameters, *given]))
            if missing := [
                slot
                for slot in _slots(step.model_dump(exclude={"items"}))
                if column_key(slot) not in known
            ]:
                raise SetupError(f"{name} needs a value for {missing[0]}. Set one.")
            break
    return Replay(name=name, routine=routine)
