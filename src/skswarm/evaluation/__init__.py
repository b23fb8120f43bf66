"""Screening columns, scoring models, and estimates on unseen rows."""

__all__: list[str] = []
