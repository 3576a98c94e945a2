format: 1
run_name: frozen
benchmark:
  type: sample
  tasks: conv-1
  limit: 2
  trials: 1
  presentation: open
  agent_conversation: batch
  answer_prompt: "{context}\n{question}"
  evaluator: {judge_model_id: judge, judge_prompt: lenient, judge_controls: false}
experiments:
  - name: recall
    agent: {model_id: reader, instructions: Be brief., memory_strategy: deterministic}
    memory_system: {type: example, top_k: 3, settings: {unit: session}}
