"""Model judges: what they are asked, how their replies are read, and what their verdicts add up to."""
