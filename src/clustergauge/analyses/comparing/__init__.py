"""Which of these clusterings is best?"""
