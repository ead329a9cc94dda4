"""DeepSeek Harness: the plugin, its stdio bridge and its installer."""
