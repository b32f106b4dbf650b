"""Settings are a dataclass: its type hints give the JSON Schema, and the host's JSON fills it."""

import types
from dataclasses import MISSING, fields, is_dataclass
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", types.NoneType: "null"}
_UNIONS = (Union, types.UnionType)


def _key(name: str) -> str:
    return name.replace("_", "-")


def schema_of(hint: Any) -> dict[str, Any]:
    origin, args = get_origin(hint) or hint, get_args(hint)
    if origin is Annotated:
        return schema_of(args[0]) | ({"description": args[1]} if isinstance(args[1], str) else {})
    if origin is Literal:
        return {"enum": list(args)}
    if origin in _UNIONS:
        if sum(_holds_dataclass(arg) for arg in args) and len(set(args) - {types.NoneType}) > 1:
            raise TypeError(f"settings cannot hold {hint}: a dataclass may be in a union only with None")
        return {"anyOf": [schema_of(arg) for arg in args]}
    if origin is list:
        return {"type": "array", "items": schema_of(args[0] if args else Any)}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(args[1] if args else Any)}
    if is_dataclass(hint):
        return _object_schema(hint)
    if hint in _SCALARS:
        return {"type": _SCALARS[hint]}
    if hint is Any:
        return {}
    raise TypeError(
        f"settings cannot hold {hint}: use str, int, float, bool, list, dict, Literal, a union or a dataclass"
    )


def _holds_dataclass(hint: Any) -> bool:
    return is_dataclass(hint) or any(map(_holds_dataclass, get_args(hint)))


def _object_schema(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls, include_extras=True)
    properties, required = {}, []
    for field in fields(cls):
        schema = properties[_key(field.name)] = schema_of(hints[field.name])
        if type(field.default) in _SCALARS:
            schema["default"] = field.default
        if field.default is MISSING and field.default_factory is MISSING:
            required.append(_key(field.name))
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def load(hint: Any, value: Any) -> Any:
    """Builds `hint` from JSON that the host has checked against `schema_of(hint)`."""
    origin, args = get_origin(hint), get_args(hint)
    if value is None or not _holds_dataclass(hint):
        return value
    if origin in _UNIONS:
        return load(next(filter(_holds_dataclass, args)), value)
    if origin is list:
        return [load(args[0], item) for item in value]
    if origin is dict:
        return {key: load(args[1], item) for key, item in value.items()}
    hints = get_type_hints(hint)
    names = {_key(name): name for name in hints}
    return hint(**{names[key]: load(hints[names[key]], item) for key, item in value.items()})
