web_default: default
