# Hosted models under a budget. Set ANTHROPIC_API_KEY and OPENAI_API_KEY; `ai4fire plan` shows the cost first.
models:
  - model: anthropic/claude-opus-5
    requests_per_minute: 50             # optional: your account's limit
  - model: openai/gpt-6-astra
    params: {reasoning_effort: low}

tasks:
  - task: staffing
    limit: 50

budget_usd: 10
