of_file: file
