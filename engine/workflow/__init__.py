"""Use cases. Each checks tenant and role, and logs what it changes in the same transaction."""
