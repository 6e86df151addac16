"""How good is a topic model, and which of several is best?"""
