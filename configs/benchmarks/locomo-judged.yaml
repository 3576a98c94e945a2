type: locomo
agent_conversation: independent
evaluator:
  judge_model_id: [gpt-4o-mini, gpt-4.1]
  judge_prompt: strict
  judge_controls: true
