"""The `recall:` section of agent.yaml: how much evidence is enough."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from memory.evidence import DEFAULT_WEIGHTS, Kind

Weight = Annotated[float, Field(ge=0, le=1)]


class RecallPolicy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    threshold: float = Field(0.75, gt=0, le=1)
    consent: Literal["required", "not_required"] = "required"
    weights: dict[Kind, Weight] = {}
    """Replaces the default weight of each kind of evidence that it names."""
    emailed_code_with_postcode: Weight = 0.80
    """What an e-mailed code is worth together with name and postcode: the one combination that counts."""
    shared_number: Weight = 0.55
    """The most that a landline, or a number or address proved for two customers, is worth by itself."""

    def weight(self, kind: Kind) -> float:
        return self.weights.get(kind, DEFAULT_WEIGHTS[kind])
