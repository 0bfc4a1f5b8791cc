"""Examples that are read a chunk at a time, so that they need not fit in memory."""

from smoothbook.streams._passes import Opened
from smoothbook.streams._stream import Stream, refuse_bare_chunks

__all__ = ["Opened", "Stream", "refuse_bare_chunks"]
