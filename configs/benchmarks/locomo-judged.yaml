type: locomo
presentation: open  # no options and no hints, so a question does not give its category away
agent_conversation: independent
answer_prompt_file: answer-prompt.txt
evaluator:
  judge_model_id: [gpt-4o-mini, gpt-4.1]
  judge_prompt: strict
  judge_controls: true
