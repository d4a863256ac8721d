chosen: vars
