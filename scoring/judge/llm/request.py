"""A question for an LLM, in no server's particular form."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from scoring.judge.llm.schema import ReplyPart

BOUNDS = ("maxLength", "maxItems")
CHARACTERS_PER_TOKEN = 3.5
# What the reply cap allows for a text or list whose schema states no bound.
USUAL_LENGTH, USUAL_ITEMS = 1000, 20
# Lists of objects are seldom full, and never all of them at once.
LIKELY_OBJECTS = 4


@dataclass(frozen=True)
class Request:
    """`messages` are a system message and then one or more of the user's.

    Providers cache whole leading messages, so what differs from one request to the next belongs in the last.
    """

    messages: list[dict[str, str]]
    reply: type[ReplyPart]

    @property
    def schema(self) -> dict[str, Any]:
        """Shared by all requests for this reply, and so never changed."""
        return _schema(self.reply)

    @property
    def unbounded_schema(self) -> dict[str, Any]:
        def without_bounds(shape: dict[str, Any]) -> dict[str, Any]:
            return {name: value for name, value in shape.items() if name not in BOUNDS}

        return json.loads(json.dumps(self.schema), object_hook=without_bounds)

    @cached_property
    def characters(self) -> int:
        return sum(len(message["content"]) for message in self.messages)

    @cached_property
    def properties(self) -> int:
        schema = self.schema
        return sum(len(shape.get("properties", ())) for shape in (schema, *schema.get("$defs", {}).values()))

    @property
    def reply_tokens(self) -> int:
        """Room for a reply that fills its texts to their bounds."""
        return _reply_tokens(self.reply)


def _characters(shape: dict[str, Any], definitions: dict[str, Any]) -> int:
    match shape:
        case {"$ref": reference}:
            return _characters(definitions[reference.rpartition("/")[2]], definitions)
        case {"anyOf": choices}:
            return max(_characters(choice, definitions) for choice in choices)
        case {"properties": properties}:
            return sum(len(name) + 10 + _characters(part, definitions) for name, part in properties.items())
        case {"items": item}:
            count = shape.get("maxItems", USUAL_ITEMS)
            is_bounded_list_of_objects = "$ref" in item and "maxItems" in shape
            return (min(count, LIKELY_OBJECTS) if is_bounded_list_of_objects else count) * _characters(
                item, definitions
            )
        case {"enum": choices}:
            return max(len(str(choice)) for choice in choices)
        case {"type": "string"}:
            return shape.get("maxLength", USUAL_LENGTH)
    return 8


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@lru_cache(maxsize=256)
def _schema(model: type[ReplyPart]) -> dict[str, Any]:
    return model.model_json_schema(schema_generator=_Untitled)


@lru_cache(maxsize=256)
def _reply_tokens(model: type[ReplyPart]) -> int:
    schema = _schema(model)
    return round(_characters(schema, schema.get("$defs", {})) / CHARACTERS_PER_TOKEN)
