dependencies: [dup]
