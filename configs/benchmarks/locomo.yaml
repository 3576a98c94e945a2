type: locomo
agent_conversation: independent
# With no prompt here, the harness uses its own for this benchmark. To give one:
# answer_prompt_file: answer-prompt.txt
