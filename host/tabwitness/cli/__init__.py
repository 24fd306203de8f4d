"""The `tabwitness` command."""
