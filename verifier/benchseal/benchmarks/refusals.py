"""How an answer says that the conversation does not hold one."""

REFUSAL = "Not mentioned in the conversation"
SHORT_REFUSAL = "Not mentioned"


def declines(answer: str) -> bool:
    lowered = answer.lower()
    return "not mentioned" in lowered or "no information available" in lowered


def is_plain_refusal(answer: str) -> bool:
    """A refusal and nothing more, which leaves a judge nothing to weigh."""
    return answer.strip().lower().rstrip(".") in (REFUSAL.lower(), SHORT_REFUSAL.lower())
