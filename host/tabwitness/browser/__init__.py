"""Sessions, tabs and receipts, and the one path from a caller to a page."""
