"""DAN's recipe: JAN's, with one pass per domain."""

from typing import Literal

from mldan.methods import jan_settings


class Settings(jan_settings.Settings):
    batch_norm: Literal["joint", "separate"] = "separate"
