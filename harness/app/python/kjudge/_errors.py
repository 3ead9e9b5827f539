"""What a Judge raises. A wrong solution raises none of these."""


class Error(Exception):
    """kjudge or the machine failed. The Judge can be used again."""


class UsageError(Error, ValueError):
    """A bad option, name or file."""


class ProblemError(UsageError):
    """The problem failed its test of itself, so no solution can be judged by it."""
