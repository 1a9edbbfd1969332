"""Divides an amount among people."""


def split(cents, people):
    """Each person's equal share, by name."""
    return {person: cents // len(people) for person in people}
