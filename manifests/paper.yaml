# The AI4Fire paper's sweep: its 35 models, output caps, task options and main arms, in this project's wording.
# See the cost first:  ai4fire plan manifests/paper.yaml
#
# Keys: ANTHROPIC_API_KEY, GEMINI_API_KEY, OPENAI_API_KEY, and AWS credentials with AWS_REGION_NAME=us-east-1.
# The paper reached its first four models through a gateway; here they go to their makers. Delete the models and
# tasks that you cannot reach. Temperature is 0, or a model's own where it accepts no other.

models:
  # The six core models
  - {model: anthropic/claude-opus-4-8, vision: true, tools: native, params: {max_tokens: 1536}}
  - {model: anthropic/claude-opus-5, vision: true, tools: native, params: {max_tokens: 1536}}
  - {model: gemini/gemini-3.1-pro-preview, vision: true, tools: native, params: {max_tokens: 1536}}
  - {model: openai/gpt-6-astra, vision: true, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/qwen.qwen3-vl-235b-a22b, vision: true, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/us.meta.llama4-maverick-17b-instruct-v1:0, vision: true, tools: native, params: {max_tokens: 1536}}

  # Images and tools
  - {model: bedrock/amazon.nova-lite-v1:0, vision: true, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/amazon.nova-pro-v1:0, vision: true, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/us.amazon.nova-2-lite-v1:0, vision: true, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/us.meta.llama4-scout-17b-instruct-v1:0, vision: true, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/mistral.mistral-large-3-675b-instruct, vision: true, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/mistral.ministral-3-8b-instruct, vision: true, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/moonshotai.kimi-k2.5, vision: true, tools: native, params: {max_tokens: 1536}}

  # Images, and tools as text: Gemma 3 ignores native ones
  - {model: bedrock/google.gemma-3-27b-it, vision: true, tools: text, params: {max_tokens: 1536}}
  - {model: bedrock/google.gemma-3-12b-it, vision: true, tools: text, params: {max_tokens: 1536}}
  - {model: bedrock/google.gemma-3-4b-it, vision: true, tools: text, params: {max_tokens: 1536}}

  # Text and tools
  - {model: bedrock/amazon.nova-micro-v1:0, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/us.meta.llama3-3-70b-instruct-v1:0, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/us.meta.llama3-1-70b-instruct-v1:0, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/mistral.mistral-small-2402-v1:0, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/mistral.devstral-2-123b, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/qwen.qwen3-32b-v1:0, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/qwen.qwen3-next-80b-a3b, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/qwen.qwen3-coder-30b-a3b-v1:0, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/deepseek.v3.2, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/openai.gpt-oss-120b-1:0, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/openai.gpt-oss-20b-1:0, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/zai.glm-5, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/zai.glm-4.7, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/zai.glm-4.7-flash, vision: false, tools: native, params: {max_tokens: 1536}}
  - {model: bedrock/minimax.minimax-m2.5, vision: false, tools: native, params: {max_tokens: 8192}}
  - {model: bedrock/moonshot.kimi-k2-thinking, vision: false, tools: native, params: {max_tokens: 8192}}
  - {model: bedrock/nvidia.nemotron-super-3-120b, vision: false, tools: native, params: {max_tokens: 1536}}

  # Text only. They are asked sql's bare arm, which the paper left out for them.
  - {model: bedrock/us.meta.llama3-1-8b-instruct-v1:0, vision: false, tools: none, params: {max_tokens: 1536}}
  - {model: bedrock/us.deepseek.r1-v1:0, vision: false, tools: none, params: {max_tokens: 8192}}

tasks:
  - task: staffing
    options:
      years: [2015, 2020]
      exclude_states: [CA]
      min_run: 10
      per_year: 50
      per_incident: 2
      seed: 20260915
      match_day_of_run: true            # as published, should you add the arm grounded-v2
    arms: [bare, grounded]

  - task: danger
    options: {fold: [0], years: [2021, 2022]}
    arms: [bare, grounded-regional]     # the paper showed region-wide normals only

  - task: sql
    options: {per_family: 13, max_tool_calls: 8}
    arms: [bare, grounded]

  - task: smoke
    # The published design gives the label away in its time gaps. For anything but a comparison, use `matched`.
    options: {design: first, since: 2026-01-01, until: 2026-09-09, width: 1568}
    arms: [bare, grounded]

  - task: aerial
    source: CVSubset.zip                # FLAME 3 needs an account: `ai4fire tasks aerial` says where to get this
    options: {per_type: 12}
    arms: [bare, grounded]
