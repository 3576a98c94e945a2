# One recall for each question, and then one call.
memory_strategy: deterministic
model_id: gpt-4.1-mini
embedding_model_id: text-embedding-3-small  # for the memories that embed through the gateway
instructions: You answer questions about past conversations, from the memories that you are given and nothing else.
