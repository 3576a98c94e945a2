# Two memories on a sample of each benchmark, and what each of them guarantees, in one table.
# This calls paid models: look at --dry-run first, and set --budget.
format: 1
run_name: three-benchmarks

benchmark:
  type: [locomo, longmemeval-s, beam-100k]
  sample: 100
  agent_conversation: batch
  evaluator: {judge_model_id: gpt-4.1-mini}  # with each benchmark's own prompt
agent:
  model_id: gpt-4.1-mini
guarantees: true

experiments:
  - name: sqlite
    memory_system: {type: sqlite}
  - name: lexical
    memory_system: {type: lexical}
