"""Validating a tool's arguments, whole or in part. Card digits go in for the tool, and stay out for everyone else."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from agent.dialogue.form import Form, Values
from agent.turn_context import TurnContext


@dataclass(frozen=True)
class Arguments:
    context: TurnContext
    form: Form
    given: Mapping[str, Any]
    """As JSON, with placeholders for card digits."""

    @classmethod
    def of(cls, context: TurnContext, form: Form, values: Values) -> "Arguments":
        return cls(context, form, form.for_call(values, context.now.tzinfo))

    @property
    def with_digits(self) -> Mapping[str, Any]:
        return self.context.cards.filled_in(self.form.tool.arguments, self.given)

    def errors(self) -> list[ErrorDetails]:
        try:
            self.validated()
        except ValidationError as error:
            return error.errors()
        return []

    def validated(self) -> BaseModel:
        """Raises `ValidationError`."""
        country = self.context.conversation.definition.country
        return self.form.tool.arguments.model_validate(self.with_digits, context={"country": country})

    def masked(self) -> BaseModel:
        model = self.validated()
        return model.model_copy(update=self.context.cards.placeholders(self.form.tool.arguments, dict(model)))

    def for_log(self) -> Mapping[str, Any]:
        return self.given if self.errors() else self.masked().model_dump(mode="json", exclude_none=True, warnings=False)
