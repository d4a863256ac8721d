//! Events to the terminal, JSON, JUnit and Markdown.
