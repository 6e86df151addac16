"""Make candidate partitions."""
