"""What the style rules see in code. Each module finds one kind of thing, by the queries."""
