"""Repository samples as Harbor tasks.

`tasks` and `image` write a task's folder. `judge` and `services` are copied into it, and run in
its container.
"""
