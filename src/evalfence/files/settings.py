"""The base of every model that is read from a user's file."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    # Deferred: building every validator at import would slow each command's start.
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, defer_build=True, use_attribute_docstrings=True
    )
