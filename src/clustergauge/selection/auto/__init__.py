"""The automatic choice: candidates from several families, and the tests that pick one."""
