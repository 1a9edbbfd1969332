"""A job's port, which leads to a service in the host."""

import time
from dataclasses import dataclass

import pytest

from pytest_ifevalcode.core.errors import Fault
from pytest_ifevalcode.core.service import Response

from .support import bash, printed, python

CLIENT = """
    import os, urllib.request
    from concurrent.futures import ThreadPoolExecutor

    def ask(body):
        return urllib.request.urlopen(os.environ["ADDRESS"] + "/ask", body).read()

    bodies = [b"%d" % number * 200_000 for number in range(4)]
    print([*ThreadPoolExecutor().map(ask, bodies)] == [b"POST /ask " + each for each in bodies])
"""


@dataclass
class Service:
    answer: object


def echo(method, path, body, headers):
    return Response(200, f"{method} {path} ".encode() + body)


def served(sandbox, answer, **job):
    environment = {"ADDRESS": "http://127.0.0.1:@{port}"}
    return python(sandbox, CLIENT, environment=environment, service=Service(answer), **job)


def test_each_request_gets_its_own_answer(limited):
    assert printed(served(limited, echo)) == "True"
    assert printed(bash(limited, "echo next")) == "next"


def test_headers_pass_both_ways(limited):
    def answer(method, path, body, headers):
        return Response(200, b"", headers={"X-Heard": headers["x-said"]})

    script = """
        import os, urllib.request
        request = urllib.request.Request(os.environ["ADDRESS"], b"", {"X-Said": "hello"})
        print(urllib.request.urlopen(request).headers["X-Heard"])
    """
    environment = {"ADDRESS": "http://127.0.0.1:@{port}"}
    outcome = python(limited, script, environment=environment, service=Service(answer))
    assert printed(outcome) == "hello"


def test_the_service_can_end_the_job(limited):
    assert served(limited, lambda *request: None).exceeded == "service"
    assert printed(bash(limited, "echo next")) == "next"


def test_waiting_for_the_service_is_not_charged(shared_runner_of):
    def slow(*request):
        time.sleep(3)
        return echo(*request)

    assert printed(served(shared_runner_of("bubblewrap"), slow, seconds=1)) == "True"


def test_a_broken_service_is_our_fault(shared_runner_of):
    with pytest.raises(Fault, match="ZeroDivisionError"):
        served(shared_runner_of("bubblewrap"), lambda *request: 1 / 0)
