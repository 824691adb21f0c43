"""Extends Django's PostgreSQL backend, to set up each new connection."""
