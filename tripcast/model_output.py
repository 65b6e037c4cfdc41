"""A model as a command's output."""

import sys
from collections.abc import Iterable
from pathlib import Path

from firmware_bridge.model_store import save_model
from predictor import model_file
from predictor.errors import InputError
from predictor.model import Model
from tripcast.output_checks import may_be_a_log
from tripcast.terminal import is_standard_output


def check_model_output(output: Path, logs: Iterable[Path]) -> None:
    if is_standard_output(output) and sys.stdout.isatty():
        raise InputError("a model is not text; give -o a file, or redirect standard output")
    if output.suffix and output.suffix in {log.suffix for log in logs} and may_be_a_log(output):
        # As after `-o logs/*`.
        raise InputError(f"{output}: this looks like one of the logs; give the model another name")


def write_model(model: Model, output: Path) -> None:
    if is_standard_output(output):
        sys.stdout.buffer.write(model_file.pack(model))
    else:
        save_model(model, output)
