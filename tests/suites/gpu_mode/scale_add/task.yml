files:
  - {"name": "submission.py", "source": "@SUBMISSION@"}
  - {"name": "utils.py", "source": "../checks.py"}
  - {"name": "reference.py", "source": "reference.py"}
lang: "py"
description: |
  Scales one vector and adds another.
tests:
  - {"size": 7, "seed": 1}
benchmarks:
  - {"size": 1048577, "seed": 2}
