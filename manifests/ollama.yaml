# A model on your own computer. First:  ollama pull qwen3:8b
# Ollama cuts a prompt that overflows its context and gives no error, so serve it with OLLAMA_CONTEXT_LENGTH=16384.
models:
  - name: qwen3-8b
    model: qwen3:8b
    endpoint: http://127.0.0.1:11434/v1
    concurrency: 2                      # as many as OLLAMA_NUM_PARALLEL; more only wait in its queue
    price: {input: 0, output: 0}

tasks:
  - task: staffing
    limit: 50
