# Three memories on the sample dataset, with no model and no network. It checks the plumbing in a few seconds.
format: 1
run_name: smoke

benchmark:
  type: sample

experiments:
  - name: none
    memory_system: {type: none}
  - name: example
    memory_system: {type: example, top_k: 5}
  - name: lexical
    memory_system: {type: lexical, top_k: 5}
