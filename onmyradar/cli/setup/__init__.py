"""`init` and `doctor`: a project's agent, and each coding client's settings."""
