return require "facts.files._body"("sha256", "The SHA-256 of a file in hexadecimal, or false.")
