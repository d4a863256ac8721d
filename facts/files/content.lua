return require "facts.files._body"("content", "What a file holds, or false.")
