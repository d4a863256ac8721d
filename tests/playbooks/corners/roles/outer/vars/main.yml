strong: outer var
