"""Search by meaning. Only `encoder` and `vectors` need the extra `semantic`."""
