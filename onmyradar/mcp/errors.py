from onmyradar.core.refusals import NotFound


class UnknownTool(NotFound):
    """MCP makes this an error of the protocol. Any other refusal is the result of a tool."""
