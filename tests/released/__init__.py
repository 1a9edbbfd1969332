"""What release 0.1.0 promised. Its pages in docs/ here are copies, which must never be edited."""
