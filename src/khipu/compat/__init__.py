"""What exists only for the four plugins that Khipu replaces. Nothing below it knows them."""
