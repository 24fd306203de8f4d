"""Registering the host, and starting a browser."""
