"""Tell which question each row answers, and which field holds what."""
