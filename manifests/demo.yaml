# The tasks of `ai4fire demo`: generated data and the simulated model. Needs no key or network.
models:
  - model: simulated

tasks:
  - {task: aerial, source: sample}
  - {task: custom, source: sample}
  - {task: danger, source: sample}
  - {task: risk, source: sample}
  - {task: smoke, source: sample}
  - {task: sql, source: sample}
  - {task: staffing, source: sample}
