web_var: var
