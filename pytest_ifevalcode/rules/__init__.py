"""Every rule that a team can ask for: style, linters, scope, conduct, and rules in words."""
