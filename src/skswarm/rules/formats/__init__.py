"""Rules as text, in and out, and as SQL and Python."""
