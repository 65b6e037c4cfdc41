"""Reads speed from a CAN bus and publishes the trip class and the place once a second.

Every flag can also be a key of the TOML file, as in state_dir = "/var/lib/tripcast". Flags override the file.
"""

import argparse
import logging
import sys
from pathlib import Path

from firmware_bridge.daemon.config import KEYS, load_config
from predictor.errors import InputError

EXAMPLE = "tripcast run --model example --interface socketcan --channel vcan0"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE.toml")
    for name, key in KEYS.items():
        flag = f"--{name.replace('_', '-')}"
        if key["parse"] is bool:
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=key["meaning"])
        else:
            parser.add_argument(flag, type=key["parse"], metavar=name.split("_")[-1].upper(), help=key["meaning"])


def execute(args: argparse.Namespace) -> None:
    from firmware_bridge.daemon.plan import make_plan
    from firmware_bridge.daemon.systemd import FloodGate

    config = load_config(args.config, vars(args))
    plan = make_plan(config)
    if config.check:
        print(f"The configuration is valid: {plan}.")
        return
    if sys.platform != "linux":
        raise InputError("the daemon runs on Linux only; `tripcast replay` shows what it would publish")
    from firmware_bridge.daemon.loop import serve

    logging.getLogger("firmware_bridge").setLevel(logging.INFO)
    logging.root.handlers[0].addFilter(FloodGate())
    serve(plan)
