from tests.stores import ann, bob, url  # noqa: F401
