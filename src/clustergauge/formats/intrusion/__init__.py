"""The files of an intrusion study: its key, and the answers that raters save."""
