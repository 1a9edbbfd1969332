"""Each provider's own formats, played on loopback and read through the real litellm."""

import json
import time
from dataclasses import replace

import pytest

from pytest_ifevalcode.core.errors import FatalFault, Fault
from pytest_ifevalcode.core.replies import Reply
from pytest_ifevalcode.models.gateway import WARNING_FILTERS
from tests.chat_server import Response, completion, error
from tests.models.support import Scripted, case, chat, in_turn, plan, reply

CHAT_MODELS = ["openai/m", "hosted_vllm/m", "openrouter/a/b", "azure/deployment"]
chat_models = pytest.mark.parametrize("model", CHAT_MODELS)
GEMINI = "gemini/gemini-2.5-flash"
BEDROCK = "bedrock/us.anthropic.claude-sonnet-4-6"
OUTPUT_LIMIT = "Could not finish the message because max_tokens or model output limit was reached."
NO_LIMIT = [("max_tokens", None)]
pytestmark = pytest.mark.filterwarnings(*WARNING_FILTERS)


@pytest.fixture(autouse=True)
def _made_up_keys(monkeypatch):
    for provider in ("OPENAI", "OPENROUTER", "AZURE", "GEMINI", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_API_KEY", "made-up")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "made-up")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


def failure(status, /, **fields):
    return Response({"error": fields}, status)


def gemini(reason="STOP"):
    parts = [{"text": "hmm", "thought": True}, {"text": "code"}]
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
    return Response({"candidates": [candidate], "usageMetadata": usage})


def gemini_429(quota, delay):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    message = "You exceeded your current quota."
    return failure(429, code=429, message=message, status="RESOURCE_EXHAUSTED", details=details)


def bedrock(reason="end_turn"):
    message = {"role": "assistant", "content": [{"text": "code"}]}
    usage = {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}
    return Response({"output": {"message": message}, "stopReason": reason, "usage": usage})


def ollama(reason):
    words = {"response": "code", "message": {"role": "assistant", "content": "code"}}
    counts = {"prompt_eval_count": 10, "eval_count": 5}
    return Response({**words, "done": True, "done_reason": reason, **counts})


def responses(status="completed", **fields):
    content = [{"type": "output_text", "text": "code", "annotations": []}]
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    body = {"id": "r", "object": "response", "created_at": 1, "model": "gpt-4o", "status": status}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    return Response({**body, "output": [{**message, "content": content}], "usage": usage, **fields})


def with_body(response, **fields):
    return replace(response, body=response.body | fields)


def assert_error(broker, message, asked=None):
    with pytest.raises(Fault, match=message) as caught:
        broker.exchanges(asked or case(), 1, 1)
    assert not isinstance(caught.value, FatalFault)


@chat_models
def test_a_broken_content_filter_is_an_error(start, server, tmp_path, model):
    message = "the content filter service is temporarily unavailable"
    server.answer = in_turn(error(400, message))
    assert_error(start(model=model), message)
    assert not list(tmp_path.rglob("*.json"))


@pytest.mark.parametrize(
    "words",
    [
        "a content filter",
        "content_policy_violation",
        "insufficient balance",
        "invalid temperature",
        OUTPUT_LIMIT,
    ],
)
def test_an_echoed_prompt_decides_nothing(start, server, words):
    server.answer = lambda body: error(400, f"Bad input: {body['messages'][-1]['content']}")
    assert_error(start(), "^HTTP 400: .*Bad input", case(question=f"Please report {words}."))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("model", "response"),
    [
        ("openai/m", error(400, "No.", "cyber_policy")),
        ("openai/m", error(400, "No.", "bio_policy")),
        ("openai/responses/gpt-4o", error(400, "No.", "bio_policy")),
        (
            "openai/m",
            failure(400, message="No.", code="invalid_prompt", type="invalid_request_error"),
        ),
        (
            "azure/d",
            failure(400, message="No.", innererror={"code": "ResponsibleAIPolicyViolation"}),
        ),
        (
            "openrouter/a/b",
            failure(
                403, code=403, message="No.", metadata={"reasons": ["x"], "flagged_input": "q"}
            ),
        ),
        (
            "openrouter/a/b",
            failure(400, code=400, metadata={"raw": json.dumps({"error": {"code": "bio_policy"}})}),
        ),
        (GEMINI, gemini("SAFETY")),
        (GEMINI, Response({"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": {}})),
        (BEDROCK, bedrock("guardrail_intervened")),
    ],
)
def test_a_refusal_is_an_empty_reply_and_the_calls_go_on(start, server, model, response):
    server.answer = in_turn(response)
    broker = start(model=model)
    assert [reply(broker, id).text for id in (1, 2)] == ["", ""]
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("model", "response"),
    [
        *[
            (model, response)
            for model in CHAT_MODELS
            for response in (
                chat(content="half", choice={"error": {"code": 502, "message": "lost"}}),
                completion("half", "cancelled"),
                completion("half", "timeout"),
                completion("half", "never_heard_of"),
            )
        ],
        ("openrouter/a/b", chat(content="half", choice={"native_finish_reason": "error"})),
        (GEMINI, gemini("OTHER")),
        (BEDROCK, bedrock("malformed_model_output")),
        ("openai/responses/gpt-4o", responses("cancelled")),
    ],
)
def test_a_reply_that_is_not_known_to_have_ended_is_retried(start, server, model, response):
    server.answer = in_turn(response)
    assert_error(start(model=model, max_attempts=2), "no reply after 2 attempts")
    assert len(server.requests) == 2


@chat_models
@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_an_answer_left_in_the_reasoning_blames_the_server(start, server, model, field):
    server.answer = in_turn(chat(**{field: "code"}))
    assert_error(start(model=model), "server's reasoning parser")


PARTS = [
    {"type": "thinking", "thinking": [{"type": "text", "text": "hmm"}]},
    {"type": "text", "text": "co"},
    {"type": "text", "text": "de"},
]


@chat_models
@pytest.mark.parametrize(
    ("response", "text", "reasoning"),
    [
        (chat(content="code", reasoning_content="hmm"), "code", "hmm"),
        (chat("length", reasoning_content="hmm"), "", "hmm"),
        (chat(content=PARTS), "code", "hmm"),
        (chat(content=[{"type": "thinking", "thinking": "hmm"}, *PARTS[1:]]), "code", "hmm"),
        (chat(content="<think>hmm</think> code"), "<think>hmm</think> code", ""),
    ],
)
def test_text_and_reasoning_arrive_as_they_were_sent(
    start, server, model, response, text, reasoning
):
    server.answer = in_turn(response)
    got = reply(start(model=model))
    assert (got.text, got.reasoning, got.output_tokens) == (text, reasoning, 5)


def test_content_in_parts_has_a_cost(start, server):
    server.answer = in_turn(chat(content=PARTS))
    assert reply(start(model="openai/gpt-4o")).cost == pytest.approx(75e-6)


def test_geminis_thoughts_are_kept_apart(start, server):
    server.answer = in_turn(gemini())
    got = reply(start(model=GEMINI))
    assert (got.text, got.reasoning) == ("code", "hmm")


@pytest.mark.parametrize(
    ("model", "response"),
    [
        ("ollama/m", ollama("length")),
        ("ollama_chat/m", ollama("length")),
        (BEDROCK, bedrock("max_tokens")),
        (GEMINI, gemini("MAX_TOKENS")),
        (
            "openai/responses/gpt-4o",
            responses("incomplete", incomplete_details={"reason": "max_output_tokens"}),
        ),
    ],
)
def test_truncation_is_seen(start, server, model, response):
    server.answer = in_turn(response)
    got = reply(start(model=model))
    assert (got.text, got.truncated) == ("code", True)


@pytest.mark.parametrize(
    ("model", "options", "limit"),
    [
        (BEDROCK, {"param": NO_LIMIT}, 64_000),
        ("bedrock/converse/anthropic.claude-unlisted", {"param": NO_LIMIT}, 32_000),
        (BEDROCK, {"max_tokens": 7}, 7),
    ],
)
def test_claude_on_bedrock_is_sent_a_limit(start, server, model, options, limit):
    server.answer = in_turn(bedrock())
    reply(start(model=model, **options))
    assert server.requests[0]["inferenceConfig"]["maxTokens"] == limit


def test_the_added_limit_is_in_neither_the_key_nor_the_results(start, server):
    reply(start(Scripted(lambda request: "old"), model=BEDROCK, param=NO_LIMIT))
    broker = start(model=BEDROCK, param=NO_LIMIT)
    assert reply(broker).text == "old"
    assert broker.description["parameters"] == {"max_tokens": None}


@pytest.mark.parametrize(
    ("model", "param", "expected"),
    [
        ("ollama/m", [], ["ollama_chat/m", "num_ctx=32768"]),
        ("ollama_chat/m", [("num_ctx", 8192)], []),
        ("openai/gpt-5-codex", [], ["retired since 2026-07-23"]),
        ("openai/responses/gpt-5-codex", [], ["retired since 2026-07-23"]),
        ("hosted_vllm/gpt-5-codex", [], []),
    ],
)
def test_what_is_known_to_go_wrong_is_warned_of(start, model, param, expected):
    warnings = start(model=model, param=param).warnings
    assert all(words in warning for words, warning in zip(expected, warnings, strict=True))


def test_geminis_daily_quota_stops_the_calls(start, server):
    server.answer = in_turn(gemini_429("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "0s"))
    broker = start(model=GEMINI, max_connections=1)
    plan(broker, 5)
    with pytest.raises(FatalFault, match="quota for the day"):
        reply(broker, 4)
    assert len(server.requests) == 1


def test_geminis_retry_delay_is_waited_for(start, server):
    times = []
    answer = in_turn(gemini_429("GenerateRequestsPerMinutePerProjectPerModel", "0.7s"), gemini())
    server.answer = lambda body: times.append(time.monotonic()) or answer(body)
    assert reply(start(model=GEMINI)).text == "code"
    assert times[1] - times[0] >= 0.7


USAGE = completion("code").body["usage"]


@pytest.mark.parametrize(
    ("model", "response", "cost"),
    [
        ("openrouter/a/b", with_body(completion("code"), usage=USAGE | {"cost": 0.25}), 0.25),
        ("openrouter/a/b:free", with_body(completion("code"), usage=USAGE | {"cost": 0}), 0),
        ("azure/deployment", with_body(completion("code"), model="gpt-4o-2024-08-06"), 75e-6),
        ("openai/responses/gpt-4o", responses(), 75e-6),
    ],
)
def test_a_cost_limit_uses_the_replys_cost(start, server, model, response, cost):
    server.answer = in_turn(response)
    broker = start(model=model, max_cost=1)
    assert [reply(broker, id).cost for id in (1, 2)] == [pytest.approx(cost)] * 2


def test_a_cost_limit_stops_at_a_reply_without_one(start, server):
    broker = start(model="azure/deployment", max_cost=1)
    reply(broker, 1)
    with pytest.raises(FatalFault, match="cannot be kept"):
        reply(broker, 2)


@pytest.mark.parametrize("limit", [{"max_total_tokens": 9999}, {"max_cost": 1}], ids=str)
@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (completion("code", tokens=(-1, -1)), Reply("code")),
        (completion("code", tokens=(10, -1)), Reply("code")),
        (completion("code", tokens=(10, 0)), Reply("code")),
        (error(400, OUTPUT_LIMIT), Reply("", truncated=True)),
    ],
)
def test_usage_that_cannot_be_true_is_unknown(start, server, limit, response, expected):
    server.answer = in_turn(response)
    broker = start(model="openai/gpt-4o", **limit)
    assert reply(broker, 1) == expected
    with pytest.raises(FatalFault, match="no usage"):
        reply(broker, 2)


def test_an_azure_reasoning_model_gets_its_limit_by_the_other_name(start, server):
    refusal = failure(
        400,
        message="Unsupported parameter: 'max_tokens' is not supported with this model. "
        "Use 'max_completion_tokens' instead.",
        type="invalid_request_error",
        param="max_tokens",
        code="unsupported_parameter",
    )
    server.answer = lambda body: refusal if "max_tokens" in body else "code"
    broker = start(model="azure/deployment", max_tokens=7)
    assert [reply(broker, id).text for id in (1, 2)] == ["code", "code"]
    assert [body.get("max_completion_tokens") for body in server.requests] == [None, 7, 7]


@pytest.mark.parametrize("model", ["openai/m", "hosted_vllm/m"])
def test_a_response_that_trickles_is_timed_out(start, server, model):
    server.answer = in_turn(replace(completion("late"), padding=50))
    with pytest.raises(Fault, match="timed out"):
        reply(start(model=model, request_timeout=0.5, max_attempts=1))
