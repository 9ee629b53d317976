"""The base of every validated group of options, whether it comes from Python or from TOML."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from jetsmith.support.names import check_name


class Settings(BaseModel):
    """Frozen options that refuse unknown keys and name the nearest known one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                check_name("key", key, known)
        return given

    @classmethod
    def parse(cls, given: Mapping[str, Any], *, source: str | None = None) -> Self:
        """Validate `given`; a plain ValueError lists each fault, after the name of its `source`."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = "\n".join(_describe(fault) for fault in error.errors())
            raise ValueError(f"{source}: {faults}" if source else faults) from None


def as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


Item = TypeVar("Item")
OneOrSeveral = Annotated[tuple[Item, ...], BeforeValidator(as_list)]


def one_of(kind: str, names: Collection[str], /, **aliases: str) -> BeforeValidator:
    """Validate a string as one of `names`, however it is capitalised or hyphenated."""
    spellings = {plain_spelling(name): name for name in names} | aliases
    return BeforeValidator(
        lambda given: spellings.get(plain_spelling(str(given))) or check_name(kind, given, names)
    )


def plain_spelling(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _describe(fault: Mapping[str, Any]) -> str:
    place = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "value_error":
        problem = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        problem = "a value is required"
    else:
        problem = f"{fault['msg'].removeprefix('Input ')}, not {fault['input']!r}"
    return f"{place}: {problem}" if place else problem
