"""The options of `Tagger`, which are also a `[taggers.NAME]` table, and where models are found."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator

from jetsmith.support.names import unknown_name
from jetsmith.support.paths import located
from jetsmith.tagging.description import Description

SHIPPED_MODELS = Path(__file__).with_name("models")


class TaggerSettings(Description):
    """A model, and whatever is to be added to its own description or changed in it."""

    model: str
    preprocess: str | None = None
    jets: str | None = None  # in an analysis: the name of the groomer whose jets are tagged
    pt_limit: Annotated[float, Field(gt=0)] | None = None

    @field_validator("model", "preprocess", mode="before")
    @classmethod
    def _path_as_text(cls, given: Any) -> Any:
        return str(given) if isinstance(given, Path) else given

    def relative_to(self, folder: Path) -> Self:
        """The same settings, with relative paths starting from `folder`."""
        paths = {"model": self.model, "preprocess": self.preprocess}
        if self.model in shipped_models():
            del paths["model"]
        return self.model_copy(
            update={
                key: str(located(folder.absolute(), path))
                for key, path in paths.items()
                if path is not None
            }
        )

    def changes(self) -> dict[str, Any]:
        """The keys that belong to the model's description."""
        return self.model_dump(mode="json", include=set(Description.model_fields))


def shipped_models(shelf: Path | None = None) -> dict[str, Path]:
    return {path.stem: path for path in sorted((shelf or SHIPPED_MODELS).glob("*.onnx"))}


def find_model(model: str, shelf: Path | None = None) -> Path:
    """The file meant by a shipped model's name, a path, or a folder that holds one model."""
    shipped = shipped_models(shelf)
    path = shipped.get(model, Path(model))
    if path.is_dir():
        found = sorted(file for file in path.iterdir() if file.suffix.lower() == ".onnx")
        if len(found) != 1:
            raise ValueError(f"{path} holds {len(found)} .onnx files; give the path of one")
        return found[0]
    if path.is_file():
        return path
    if path.suffix:
        raise FileNotFoundError(f"there is no model file {path}")
    raise unknown_name("shipped model", path.name, shipped)


def external_weights(model: Path) -> list[Path]:
    """The file beside a model in which torch puts its weights by default, if there is one."""
    weights = model.with_name(model.name + ".data")
    return [weights] if weights.is_file() else []
