"""Saving a turn as a routine, and replaying one with no model."""
