"""The messages between host and worker: pickled tuples of plain data, each after its length.

The host sends `(command, wants_reply, arguments)`. The worker sends `(status, value)`.
"""

from __future__ import annotations

import pickle
import struct
from typing import Any

HEADER = struct.Struct("<Q")

DONE = "done"  # the reply to a command, or to being started
PROGRESS = "progress"  # still at work, and getting somewhere
REFUSED = "refused"  # the command had no effect, and the worker carries on
FATAL = "fatal"  # the worker's last words


class Refusal(Exception):
    """A request cannot be met, for a reason that the message gives to the user."""


def encode(message: tuple[Any, ...]) -> bytes:
    """A message as it is sent."""
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body
