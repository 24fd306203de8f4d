"""The loop that does a task with a model."""
