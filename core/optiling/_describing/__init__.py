"""Reading a kernel description, to get its schedule."""
