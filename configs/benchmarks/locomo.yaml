type: locomo
agent_conversation: independent
answer_prompt_file: answer-prompt.txt
