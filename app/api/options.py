"""Flat options, from JSON keys, form fields and query parameters alike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any, cast

import orjson
from pydantic import BaseModel, ValidationError

from stumpwise.app.errors import TooLargeError
from stumpwise.app.tables.nesting import check_depth
from stumpwise.core.errors import OptionError

JsonSchema = Mapping[str, Any]

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_BOOLEANS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_SHORT_FRACTION = re.compile(r"-?\.[0-9]+")  # which JSON spells with a 0
_MAX_DEPTH = 8
_MAX_ERRORS = 5
_MAX_NAME = 60
_REMEMBERED_BYTES = 1024


def read_options[Options: BaseModel](
    kind: type[Options],
    values: dict[str, Any],
    texts: Sequence[tuple[str, str]] = (),
    *,
    other_names: tuple[str, ...] = (),
) -> Options:
    """Validate JSON `values` and `texts` together. `other_names` are also worth suggesting.

    Requests may share the result, so it must not be changed.
    """
    if not texts and len(text := orjson.dumps(values)) <= _REMEMBERED_BYTES:
        return cast(Options, _remembered(kind, text, other_names))
    return _read(kind, values, texts, other_names)


@lru_cache(maxsize=256)
def _remembered(kind: type[BaseModel], text: bytes, other_names: tuple[str, ...]) -> BaseModel:
    """A client sends the same few options again and again."""
    return _read(kind, orjson.loads(text), (), other_names)


def _read[Options: BaseModel](
    kind: type[Options],
    values: dict[str, Any],
    texts: Sequence[tuple[str, str]],
    other_names: tuple[str, ...],
) -> Options:
    fields = field_schemas(kind)
    if texts or not values.keys() <= fields.keys():
        _refuse_unknown([*values, *dict(texts)], list(fields), list(other_names))
        for name, value in _from_texts(texts, fields).items():
            if values.setdefault(name, value) != value:
                raise OptionError(f"{name} is given twice, with different values. Give it once.")
    try:
        # Strict, so that true is no number; as JSON, so that a list still makes a tuple.
        return kind.model_validate_json(orjson.dumps(values), strict=True)
    except ValidationError as error:
        raise OptionError(describe_errors(error.errors(include_input=False))) from None


@cache
def field_schemas(kind: type[BaseModel]) -> dict[str, list[JsonSchema]]:
    """For each option, the schemas of the forms that it may take."""
    schema = kind.model_json_schema()
    named = schema.get("$defs", {})
    return {name: _forms(field, named) for name, field in schema.get("properties", {}).items()}


def describe_errors(errors: Iterable[Mapping[str, Any]]) -> str:
    """A sentence for each option at fault. It never repeats the input."""
    messages: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for error in errors:
        name = str(error["loc"][0])[:_MAX_NAME] if error["loc"] else ""
        message = "is required" if error["type"] == "missing" else error["msg"]
        messages[name][message.removeprefix("Value error, ").rstrip(".")] = None
    sentences = [_sentence(name, list(faults)[:_MAX_ERRORS]) for name, faults in messages.items()]
    return " ".join(sentences[:_MAX_ERRORS])


def _sentence(name: str, faults: list[str]) -> str:
    text = ", or ".join(faults).replace("Input should", "should").replace("or should be", "or")
    if not name:
        return f"{text}."
    return f"{name} {text}." if text.startswith(("should", "is ")) else f"{name}: {text}."


def _refuse_unknown(given: list[str], known: list[str], other_names: list[str]) -> None:
    name = next((name for name in given if name not in known), None)
    if name is None:
        return
    if name in other_names:
        raise OptionError(f"{name} belongs in a JSON body, not in the query or a form.")
    name = name[:_MAX_NAME]
    nearest = get_close_matches(name.lower(), known + other_names, n=1)
    fix = f"Did you mean {nearest[0]!r}?" if nearest else f"Options are: {', '.join(known)}."
    raise OptionError(f"Unknown option {name!r}. {fix}")


def _forms(schema: JsonSchema, named: Mapping[str, JsonSchema]) -> list[JsonSchema]:
    if "$ref" in schema:
        return _forms(named[schema["$ref"].rpartition("/")[2]], named)
    if "anyOf" in schema:
        return [form for choice in schema["anyOf"] for form in _forms(choice, named)]
    return [schema]


def _from_texts(
    texts: Iterable[tuple[str, str]], fields: Mapping[str, list[JsonSchema]]
) -> dict[str, Any]:
    grouped: defaultdict[str, list[str]] = defaultdict(list)
    for name, text in texts:
        if text:  # A form sends its untouched fields as empty text.
            grouped[name].append(text)
    return {name: _from_text(name, group, fields[name]) for name, group in grouped.items()}


def _from_text(name: str, texts: list[str], forms: list[JsonSchema]) -> Any:
    """A list comes as JSON, as repeats of the field, or with commas between its items."""
    array = next((form for form in forms if form.get("type") == "array"), None)
    if array is None:
        if len(set(texts)) > 1:
            raise OptionError(f"{name} is given twice, with different values. Give it once.")
        return _typed(texts[0], forms)
    if len(texts) == 1:
        whole = _typed(texts[0], forms)
        if not isinstance(whole, str):
            return whole
        texts = [item.strip() for item in whole.split(",")]
    item = array.get("items", {})
    return [_typed(text, item.get("anyOf", [item])) for text in texts]


def _typed(text: str, forms: Iterable[JsonSchema]) -> Any:
    """The value that `text` spells, if the option takes values of that type; else the text."""
    accepted = {form.get("type") for form in forms}
    if "number" in accepted:
        accepted.add("integer")
        if _SHORT_FRACTION.fullmatch(text):
            return float(text)
    with suppress(orjson.JSONDecodeError, TooLargeError):
        check_depth(text.encode(), _MAX_DEPTH)
        value = orjson.loads(text)
        if _JSON_TYPES.get(type(value), "text") in accepted:
            return value
    return _BOOLEANS.get(text.lower(), text) if "boolean" in accepted else text
