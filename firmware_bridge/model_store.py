"""Model files on disk, and the example model."""

from pathlib import Path

from firmware_bridge.atomic_file import atomic_file
from predictor import model_file
from predictor.errors import InputError
from predictor.model import Model

EXAMPLE = "example"


def load_model(path: str | Path) -> Model:
    """Reads and validates a model file. The name "example" stands for the one trained on Zurich's route 83."""
    try:
        with (_example_path() if path == EXAMPLE else Path(path)).open("rb") as file:
            return model_file.unpack(file.read(model_file.MAX_BYTES + 1))
    except OSError as error:
        raise InputError(f"{path}: cannot read the model: {error.strerror}; check the path") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def save_model(model: Model, path: str | Path) -> None:
    data = model_file.pack(model)
    model_file.unpack(data)  # never replace a model by one that would not load
    with atomic_file(Path(path)) as file:
        file.write(data)


def _example_path() -> Path:
    package = Path(__file__).parent
    in_wheel = package / "example.msgpack"
    return in_wheel if in_wheel.exists() else package.parent / "models" / in_wheel.name
