"""The one boosting loop, and the variants that it drives.

A variant says what its tree fits, how the round is judged and how the weights move. The loop
runs inside one kernel, many rounds a call, on every member of a team.
"""
