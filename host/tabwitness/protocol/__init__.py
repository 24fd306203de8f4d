"""Every message, defined once. This file imports nothing: the handshake needs only these two."""

PROTOCOL_VERSION = 1
HOST_NAME = "org.tabwitness.host"
