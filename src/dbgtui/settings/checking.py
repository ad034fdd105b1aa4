"""Merging and checking settings, with pydantic-settings."""

import dataclasses
import difflib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, ValidationError, create_model
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from dbgtui.session.base.errors import DebugError

T = TypeVar("T")


def combine(
    shape: type[T],
    prefix: str,
    flags: Mapping[str, Any],
    files: Mapping[Path | str, Mapping[str, Any]],
) -> T:
    """Fill the dataclass `shape` from flags, variables and files; the last file is strongest."""

    class Sources(BaseSettings):
        model_config = SettingsConfigDict(env_prefix=prefix, env_ignore_empty=True, extra="forbid")

        @classmethod
        def settings_customise_sources(
            cls,
            settings_cls: type[BaseSettings],
            init_settings: PydanticBaseSettingsSource,
            env_settings: PydanticBaseSettingsSource,
            dotenv_settings: PydanticBaseSettingsSource,
            file_secret_settings: PydanticBaseSettingsSource,
        ) -> tuple[PydanticBaseSettingsSource, ...]:
            from_files = [
                InitSettingsSource(settings_cls, dict(values)) for values in files.values()
            ]
            return init_settings, env_settings, *reversed(from_files)

    definitions: dict[str, Any] = {
        field.name: (field.type, Field(getattr(shape(), field.name), **field.metadata["limits"]))
        for field in dataclasses.fields(shape)  # type: ignore[arg-type]
    }
    model = create_model(shape.__name__, __base__=Sources, **definitions)
    try:
        return shape(**vars(model(**flags)))
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        faulty_files = [path for path, values in files.items() if _holds(values, fault["loc"])]
        variable = f"{prefix}{name}".upper()
        origin = faulty_files[-1] if faulty_files and variable not in os.environ else variable
        if name in definitions:
            where = ".".join(map(str, fault["loc"]))
            raise DebugError(f"{origin}: {where} is wrong ({fault['msg']}); correct it.") from None
        close = difflib.get_close_matches(name, definitions, n=1)
        advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(definitions)}."
        raise DebugError(f"{origin}: there is no setting {name}; {advice}") from None


def _holds(values: Any, keys: Sequence[int | str]) -> bool:
    if not keys or not isinstance(values, Mapping):
        return True
    return keys[0] in values and _holds(values[keys[0]], keys[1:])
