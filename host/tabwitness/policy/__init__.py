"""Pure decisions: no input, output or clock."""
