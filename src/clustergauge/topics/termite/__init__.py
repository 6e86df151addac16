"""Which terms tell the topics apart, and in what order to read them."""
