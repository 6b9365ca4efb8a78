"""Findings as JSON, CSV, Markdown and JUnit XML."""
