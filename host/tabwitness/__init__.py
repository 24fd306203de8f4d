"""The Tabwitness host. This file imports nothing, so that the handshake is answered at once."""

__version__ = "0.2.0"
