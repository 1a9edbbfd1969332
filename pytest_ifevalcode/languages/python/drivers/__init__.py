"""Programs that run in processes of their own. They are read as text, and never imported."""
