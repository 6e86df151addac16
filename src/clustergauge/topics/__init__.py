"""How good is a topic model, which of several is best, and do its topics make sense to people?"""
