base_default: default
