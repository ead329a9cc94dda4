"""Installs Khipu into the hosts other than DSH, by editing their configuration."""
