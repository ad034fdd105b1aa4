"""What agents may do: act freely, act once the person agrees, or only look."""

from enum import StrEnum


class ControlMode(StrEnum):
    DRIVE = "drive"
    ASK = "ask"
    WATCH = "watch"
