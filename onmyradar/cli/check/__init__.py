"""Finds what a change to the working tree outdates. The code never leaves this machine."""
