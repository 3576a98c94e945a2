# Six memories behind one reader, on LoCoMo. This calls a paid model: look at --dry-run first, and set --budget.
format: 1
run_name: six-memories

benchmark_config_file: benchmarks/locomo.yaml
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
