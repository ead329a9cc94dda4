"""A hook hands its event to a running `khipu mcp`, which has everything loaded."""
