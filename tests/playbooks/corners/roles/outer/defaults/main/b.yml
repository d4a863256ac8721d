a: from b
shared: outer default
