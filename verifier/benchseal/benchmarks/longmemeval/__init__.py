"""LongMemEval (Wu et al. 2025): each question has a history of chats of its own, and a model judges the answer."""
