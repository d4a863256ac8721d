return require "operations.pip._environment" {
  summary = "Keep a Python environment, made with `virtualenv` if the host has it and else `venv`, or remove it.",
  example = [[pip.virtualenv { path = "/srv/app/venv" }]],
  args = { venv = { "boolean", default = false, doc = "Use `python -m venv` in any case." } },
}
