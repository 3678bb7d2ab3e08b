# Run it:  ai4fire run manifest.yaml      See the cost first:  ai4fire plan manifest.yaml
# Running it again asks only what is missing, so add models whenever you like.

models:
  - model: simulated                    # built in, needs no key, and is no language model

  # - model: anthropic/claude-opus-5    # any litellm name; the key comes from the environment (ANTHROPIC_API_KEY)

  # - name: local                       # its name in the results; default: the model
  #   model: Qwen/Qwen3-VL-8B           # sent as written
  #   endpoint: http://127.0.0.1:8000/v1  # vLLM, Ollama, a gateway: any OpenAI-compatible server
  #   api_key_env: LOCAL_KEY            # the variable that holds its key; never put a key in this file
  #   concurrency: 64
  #   params: {temperature: 0, max_tokens: 1536}
  #   price: {input: 0.2, output: 0.6}  # US dollars per million tokens

tasks:                                  # `ai4fire tasks` lists them, and `ai4fire tasks staffing` shows its options
  - task: custom
    source: questions.csv               # generated examples: put your own questions in their place

  - task: staffing
    source: sample                      # generated data; remove this line to download the real source
    arms: [bare, grounded]
    limit: 50                           # a seeded sample

repeats: 1
# budget_usd: 20                        # a hard cap on the run's whole cost
