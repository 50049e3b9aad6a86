"""The one matcher: make items, list candidate pairs, choose among them."""
