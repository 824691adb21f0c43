"""What the commands do, on this machine or on a server. Each takes an actor and keywords, and returns plain data."""
