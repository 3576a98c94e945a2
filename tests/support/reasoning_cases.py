"""How servers leave a model's reasoning in its reply. The kit and the judges are both held to this."""

DOUBT = "It is not mentioned, or is it?"

# What opens the reasoning, what closes it, and what follows the answer.
FORMS = [
    ("<think>\n", "\n</think>\n\n", ""),
    ("<THINKING>", "</Thinking>", ""),
    ('<reasoning effort="low">', "</reasoning>", ""),
    ("<reason>", "</reason>", ""),
    ("<analysis>", "</analysis>", ""),
    ("<reflection>", "</reflection>", ""),
    ("<scratchpad>", "</scratchpad>", ""),
    ("<thoughts>", "</thoughts>", ""),
    ("<thought>", "</thought>", ""),
    ("<seed:think>", "</seed:think>", ""),
    ("[THINK]", "[/THINK]", ""),
    ("◁think▷", "◁/think▷", ""),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|channel>thought\n", "<channel|>", ""),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>", "<|return|>"),
    ("analysis", "assistantfinal", ""),
    ("Here is my thought process:\n", "\nHere is my response:\n", ""),
    ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n", "\n[END FINAL RESPONSE]"),
]

# A reply, and what is left of it.
CASES = [
    *((f"{opens}{DOUBT}{closes}Oslo{ends}", "Oslo") for opens, closes, ends in FORMS),
    *((f"{DOUBT}{closes}Oslo{ends}", "Oslo") for _, closes, ends in FORMS),  # the chat template opened it
    *((f"{opens}{DOUBT}", "") for opens, _, _ in FORMS),  # it was cut off
    *((text, text) for text in ("I think so", "analysis of soil", "a < b > c", "<b>Thinking</b>, Fast and Slow")),
    ("<think>a</think>Oslo<think>b <think>c</think>", "Oslo"),
]
