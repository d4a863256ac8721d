base_default: inventory
web_var: inventory
