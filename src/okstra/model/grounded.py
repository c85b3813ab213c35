"""Parts of a deliverable that rest on findings, and can be no stronger than those."""

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from okstra.model.base import Answer
from okstra.model.findings import Standing


class Grounded(Answer):
    finding_ids: list[str] = Field(description="The findings that it rests on; at least one.")
    standing: SkipJsonSchema[Standing] = Standing.UNVERIFIED
    """Not asked of the writer: `rules.grounds.weighed` sets it."""


class Point(Grounded):
    text: str
