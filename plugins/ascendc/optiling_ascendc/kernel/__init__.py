"""Running a project's real kernel on the host."""
