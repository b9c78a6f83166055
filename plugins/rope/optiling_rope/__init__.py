"""The operators of rotary position embedding, each in a package of its own."""
