"""What must outlive the host, in one SQLite file for each browser profile."""
