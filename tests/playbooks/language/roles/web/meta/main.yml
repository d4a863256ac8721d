dependencies:
  - base
argument_specs:
  main:
    options:
      web_default: { type: str, required: true, choices: [default, parameter] }
