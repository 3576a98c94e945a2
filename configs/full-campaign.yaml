# Six memories and an agent that searches for itself, on all of LoCoMo, with two judges.
# This calls paid models: look at --dry-run first, and set --budget.
format: 1
run_name: full-campaign

benchmark_config_file: benchmarks/locomo-judged.yaml
agent_config_file: agents/reader.yaml

experiments:
  - name: none
    memory_system: {type: none}
  - name: in-context
    memory_system: {type: in-context}
  - name: lexical
    memory_system: {type: lexical, top_k: 10}
  - name: hybrid
    memory_system: {type: hybrid, top_k: 10}
  - name: mem0
    memory_system: {type: mem0, top_k: 10}
  - name: hipporag  # installs 5.6 GB on first use
    memory_system: {type: hipporag, top_k: 10}
  - name: lexical-as-a-tool
    agent:  # as agents/reader.yaml, but for the strategy
      memory_strategy: tool_use
      model_id: gpt-4.1-mini
      instructions: You answer questions about past conversations, from the memories that you are given and nothing else.
    memory_system: {type: lexical, top_k: 10}
