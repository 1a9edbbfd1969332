"""With `--ifevalcode-estimate`, prints the bill for the collected items, and runs none."""

import pytest

from ..engine.evaluation import Evaluation


class Estimating:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.items:
            writer = session.config.get_terminal_writer()
            writer.line()
            for line in self._evaluation.bill.estimate().in_full():
                writer.line(line)
        return True
