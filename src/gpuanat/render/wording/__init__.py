"""Sentences and cells that the terminal, Markdown and HTML share, so that all three agree."""
