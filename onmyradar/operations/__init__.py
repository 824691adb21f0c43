"""Holds what the commands do, whether on this machine or on a server.

Each operation takes an actor and keywords, and returns plain data.
"""
