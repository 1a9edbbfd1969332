"""The types and errors that all other packages share. It imports none of them."""
