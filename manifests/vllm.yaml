# A GPU server. First:  vllm serve Qwen/Qwen3-VL-8B-Instruct --enable-auto-tool-choice --tool-call-parser hermes
models:
  - name: qwen3-vl-8b                   # with a name, the server may move and the stored replies still serve
    model: Qwen/Qwen3-VL-8B-Instruct
    endpoint: http://127.0.0.1:8000/v1
    # api_key_env: VLLM_API_KEY         # if the server was started with a key
    concurrency: 64
    params: {max_tokens: 1536, top_k: 20}   # fields of the server's own are passed through
    price: {input: 0, output: 0}

tasks:
  - task: staffing
  - task: sql
  - task: smoke
