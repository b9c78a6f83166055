# find_package(AICPU): refused by name, or CMake would ask for a path to the toolkit.
set(AICPU_FOUND FALSE)
set(AICPU_NOT_FOUND_MESSAGE "the project has kernels of the AI CPU, which optiling lacks")
