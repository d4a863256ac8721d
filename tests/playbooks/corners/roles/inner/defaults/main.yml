shared: inner default
strong: inner default
