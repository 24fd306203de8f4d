"""Every message, defined once. This file imports nothing: the handshake needs only these."""

PROTOCOL_VERSION = 2
HOST_NAME = "org.tabwitness.host"
# One of our own browsers sets this, to name its profile in place of the id in the handshake.
PROFILE_VARIABLE = "TABWITNESS_PROFILE"
