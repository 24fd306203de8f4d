"""Bundling, generated types and the bootstrap scripts."""
