def words(decision):
    """All that the conditions of a gate say."""
    return " ".join(condition.text for condition in decision.conditions)
