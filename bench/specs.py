"""Checks recorded requests against Discord's OpenAPI file and Telegram's list of methods."""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

from tests.doubles.loopback import Call, Json

_PLAIN: dict[str, Any] = {"Integer": int, "String": str, "Boolean": bool, "Float": (int, float)}


def load(path: Path) -> Json:
    spec: Json = json.loads(gzip.decompress(path.read_bytes()))
    return spec


def discord_faults(spec: Json, call: Call) -> Iterator[str]:
    verb, path = call.name.split()
    matching = [t for t in spec["paths"] if re.fullmatch(re.sub(r"{\w+}", "[^/]+", t), path)]
    literal = min(matching, key=lambda template: template.count("{"), default=None)
    if not (operation := spec["paths"].get(literal, {}).get(verb.lower())):
        yield "no such route"
    elif body := operation.get("requestBody"):
        schema = {**body["content"]["application/json"]["schema"], "components": spec["components"]}
        yield from (error.message for error in Draft202012Validator(schema).iter_errors(call.body))


def telegram_faults(spec: Json, call: Call) -> Iterator[str]:
    if method := spec["methods"].get(call.name):
        yield from _field_faults(spec, method, call.body)
    else:
        yield "no such method"


def _field_faults(spec: Json, shape: Json, value: Json) -> Iterator[str]:
    fields = {field["name"]: field for field in shape.get("fields", ())}
    yield from (f"unknown field {name}" for name in value.keys() - fields.keys())
    for name, field in fields.items():
        if name not in value:
            yield from [f"missing field {name}"] * field["required"]
        elif not any(_is_a(spec, kind, value[name]) for kind in field["types"]):
            yield f"{name} is not {' or '.join(field['types'])}"


def _is_a(spec: Json, kind: str, value: Any) -> bool:
    if kind.startswith("Array of "):
        inner = kind.removeprefix("Array of ")
        return isinstance(value, list) and all(_is_a(spec, inner, item) for item in value)
    if kind in _PLAIN:
        return isinstance(value, _PLAIN[kind])
    shape = spec["types"][kind]
    if subtypes := shape.get("subtypes"):
        return any(_is_a(spec, subtype, value) for subtype in subtypes)
    return isinstance(value, dict) and not any(_field_faults(spec, shape, value))
