"""What is kept of one batch. It is made from the batch alone, and that of its pieces adds.

A summary is never changed once it is made, since checks and threads share it. Those that a history
has hundreds of aren't frozen only because that would slow their reading.
"""
