"""Small images whose class is their colour, and the command as a user runs it."""

import csv
import sys
from unittest.mock import patch

import numpy as np
from PIL import Image

from mldan.cli.app import main

COLOURS = {"blue": (30, 30, 220), "green": (30, 220, 30), "red": (220, 30, 30)}


def draw_domain(folder, each, brightness, colours=COLOURS):
    rng = np.random.default_rng(each)
    for name, colour in colours.items():
        (folder / name).mkdir(parents=True)
        for number in range(each):
            pixels = brightness * np.array(colour) + rng.uniform(-20, 20, (12, 16, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / name / f"{number}.png")
    return folder


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def mldan(*arguments):
    """0, or the message that the command ended with."""
    with patch.object(sys, "argv", ["mldan", *map(str, arguments)]):
        try:
            main()
        except SystemExit as end:
            return end.code


def flags(options):
    return (
        *("--backbone", options.backbone, "--weights", options.weights, "--size", options.size),
        *("--cache", options.cache, "--set", f"steps={options.settings['steps']}"),
    )


def rows(file):
    with file.open(encoding="utf-8", newline="") as opened:
        return list(csv.DictReader(opened))
