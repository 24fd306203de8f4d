"""The tools: a file for each family, with schema, effect and handler together."""
