return require "operations.pip._environment" {
  summary = "Keep a Python environment, made with `python -m venv`, or remove it.",
  example = [[pip.venv { path = "/srv/app/venv", python = "python3.11" }]],
}
