"""JSON Schemas of the YAML files in an agent's folder, for editors."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from agent.definition.model import AgentFile
from sameline.evaluation.scenario import ScenarioFile

MODELS: dict[str, type[BaseModel]] = {"agent": AgentFile, "scenarios": ScenarioFile}


class _AsYamlIsRead(GenerateJsonSchema):
    """An editor must not mark what the loader takes."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """To an editor +441134960000 is a number and `yes` may be true, but the loader keeps every scalar as text."""
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        """These are the lists that may be written as their only item."""
        written = super().function_before_schema(schema)
        return {"anyOf": [written, written["items"]]} if "items" in written else written

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_text(kind: str) -> str:
    schema = MODELS[kind].model_json_schema(schema_generator=_AsYamlIsRead)
    return json.dumps({"$schema": GenerateJsonSchema.schema_dialect} | schema, indent=2) + "\n"
