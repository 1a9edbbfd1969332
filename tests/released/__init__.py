"""What the releases promised. The programs in fixtures/released/ must never be edited."""
