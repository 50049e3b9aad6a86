"""Templates and rule sets: their JSON Schemas and the typed documents."""
