from tests.stores import ann, url  # noqa: F401
