"""Extends Django's SQLite backend, so that writers take turns."""
