"""What a reader is shown: in the terminal, in Markdown, and as a page."""
