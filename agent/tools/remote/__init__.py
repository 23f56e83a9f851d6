"""Tools that run outside the gateway: HTTP calls and MCP servers, declared in agent.yaml."""
