"""What users pass, turned into a few checked types. Later layers do not check again."""
