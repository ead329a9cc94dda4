from khipu import secrets


def assert_only_it_is_masked(text, value):
    """`text` has `{}` where the value stands."""
    masked = text.replace("{}", secrets.MASK)
    assert secrets.mask(text.replace("{}", value)) == masked
    assert secrets.kinds_found(masked) == []
