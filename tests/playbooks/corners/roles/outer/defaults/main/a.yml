a: from a
