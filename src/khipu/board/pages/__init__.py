"""One module a page. Each has `ROUTES`: handlers by method and path."""
