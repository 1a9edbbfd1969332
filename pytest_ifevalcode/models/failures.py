"""Tells from a failed call what to do next. litellm's exception classes alone do not say."""

from __future__ import annotations

import contextlib
import email.utils
import math
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC
from typing import Any

from ..core.errors import FatalFault, Fault
from ..core.replies import Reply
from .credentials import Redactor, untidy_keys
from .wire import HttpExchange, as_list, dig, json_object

LONGEST_RETRY_AFTER = 600
_Prompt = Sequence[Mapping[str, Any]]

# Only a code or a structure makes an error a refusal, which is scored.
_REFUSAL_CODES = {
    "content_filter",
    "content_policy_violation",
    "ResponsibleAIPolicyViolation",
    "cyber_policy",
    "bio_policy",
    "data_inspection_failed",
}
_FATAL_CODES = {
    "insufficient_quota",
    "billing_hard_limit_reached",
    "billing_not_active",
    "billing_error",
    "invalid_api_key",
    "API_KEY_INVALID",
    "model_not_found",
    "DeploymentNotFound",
}
_FATAL_CLASSES = {"UnsupportedParamsError", "ModuleNotFoundError", "AuthenticationError"}
_TOO_LONG_CODES = {
    "context_length_exceeded",
    "exceed_context_size_error",
    "string_above_max_length",
}

# Where providers give no code, their own words choose between one kind of error and another.
_FATAL = re.compile(
    r"insufficient (credits|balance)|credit balance is too low|invalid model|not a valid model"
    r"|model identifier is invalid|model not found|api key not valid",
    re.I,
)
_TOO_LONG = re.compile(
    r"context.(length|window|size|limit)|(prompt|input) is too long|maximum prompt length"
    r"|input token count.{0,40}exceeds|maximum model length|too many (input )?tokens",
    re.I,
)
_REFUSING = re.compile(
    r"support|deprecated|unknown|unrecognized|unexpected|invalid|not (allowed|permitted)"
    r"|must be|only|too large|cannot",
    re.I,
)
# Said by a client library, before anything is sent.
_MISSING_KEY = re.compile(
    r"missing [\w ]*(credentials|api.?key)|api.?key.{0,40}(not set|must be set|is required)"
    r"|unable to locate credentials|credentials were not found",
    re.I,
)


class Unusable(Fault):
    """A call that gave no reply, and yet may have been billed."""

    def __init__(self, message: str, paid_for: Reply | None = None) -> None:
        super().__init__(message)
        self.paid_for = paid_for


class Transient(Unusable):
    """A failure that is worth another attempt."""

    def __init__(
        self, message: str, retry_after: float | None = None, paid_for: Reply | None = None
    ) -> None:
        super().__init__(message, paid_for)
        self.retry_after = retry_after


class RateLimited(Transient):
    """The provider is busy, so every thread should wait."""


class Unanswered(Transient):
    """No response came."""


class Unreachable(Unanswered):
    """No connection was made."""


class Adjusted(Fault):
    """The client will put its requests differently from now on. This attempt does not count."""


class TooLong(Fault):
    """The prompt does not fit the model's context."""


class Rejected(Unusable):
    """This request failed for good. The run goes on, unless many in a row do."""


def require_no_echo(redactor: Redactor, reply: Reply, rest: str = "") -> None:
    """Raise `Rejected` if the reply, or the `rest` of the response, holds a key that was sent."""
    if redactor.is_echoed_in(reply, rest):
        raise Rejected(
            "the reply holds the key that was sent with the request, so it was neither judged "
            "nor kept",
            paid_for=replace(reply, text="", reasoning=""),
        )


class Failure:
    """Reads one call that failed, for the client and for the bridge."""

    def __init__(self, wire: HttpExchange, prompt: _Prompt) -> None:
        self._error_classes = _class_names(wire.error)
        # litellm invents a status and a response for errors that no server sent.
        self._sent_by_server = wire.response is not None
        self.status = wire.response.status_code if self._sent_by_server else None
        self._headers = wire.response.headers if self._sent_by_server else {}
        self._errors = _errors(wire.body)
        messages = [message for message in self._fields("message") if isinstance(message, str)]
        self.text = ": ".join(messages)
        if not self.text:
            without_traceback = str(wire.error or wire.text).partition("Traceback (most recent")[0]
            self.text = without_traceback.removeprefix("litellm.")
        self._own_words = _before_echo(self.text, prompt)

    @classmethod
    def within_answer(cls, error: Any, prompt: _Prompt) -> Failure:
        """Classify an error that came with status 200, as in a stream, by the status it means."""
        import httpx

        def with_status(status: int) -> Failure:
            response = httpx.Response(status, json={"error": error})
            return cls(HttpExchange(math.inf, response=response), prompt)

        bad_request = with_status(400)
        if bad_request.too_long or bad_request.reply:
            return bad_request
        is_rate_limit = re.search("rate_limit|overloaded", str(error))
        return with_status(429 if is_rate_limit else 503)

    @property
    def lacks_key(self) -> bool:
        return not self._sent_by_server and bool(_MISSING_KEY.search(self.text))

    @property
    def reply(self) -> Reply | None:
        """The empty reply for which the error stands, if it is the model's doing and so scored."""
        if self._is_filtered:
            return Reply("", cost=0.0)
        # OpenAI's way, with no code, to say that reasoning took the whole of the limit.
        opening = "Could not finish the message because max_tokens or model output limit"
        if self.status == 400 and self.text.startswith(opening):
            return Reply("", truncated=True)
        return None

    @property
    def too_long(self) -> bool:
        """The prompt does not fit the model's context."""
        says_so = self._codes & _TOO_LONG_CODES or _TOO_LONG.search(self._own_words)
        return self.status == 413 or (self.status in (400, 422) and bool(says_so))

    def refused_parameters(self, parameters: Iterable[str]) -> list[str]:
        """Return the parameters, of those given, that the error objects to."""
        by_litellm = "UnsupportedParamsError" in self._error_classes
        if not (by_litellm or self.status in (400, 422)) or self.too_long:
            return []
        blamed_names = [name for name in self._fields("param") if isinstance(name, str) and name]
        if blamed_names:
            return sorted(set(parameters).intersection(blamed_names))
        if not _REFUSING.search(self._own_words):
            return []
        return sorted(name for name in parameters if self.mentions(name))

    def mentions(self, parameter: str) -> bool:
        """Tell whether the error names the parameter, other than in an echo of the request."""
        return bool(re.search(rf"\b{re.escape(parameter)}\b(?!\\?['\"]\s*:)", self._own_words))

    def fault(self, message: str) -> Fault:
        """Return the fault whose class says what to do next. `message` is `text`, redacted."""
        status = self.status
        if self._is_unsendable:
            holder = " or ".join(untidy_keys()) or "a key or header"
            return FatalFault(
                f"{holder} holds a line break, a space or another character that cannot be sent"
            )
        if self.lacks_key or status == 401:
            return FatalFault(f"the key is missing or was refused (401): {message}")
        if status is None:
            return self._fault_without_answer(message)
        message = f"HTTP {status}: {message}"
        if status in (402, 403, 404, 405, 407) or self._codes & _FATAL_CODES:
            return FatalFault(message)
        if self._is_daily_quota:
            return FatalFault(f"the quota for the day is spent: {message}")
        if self.too_long:
            return TooLong(message)
        if status in range(300, 500) and status not in (408, 409, 425, 429):
            return FatalFault(message) if _FATAL.search(self._own_words) else Rejected(message)
        return self._transient(message)

    def _transient(self, message: str) -> Fault:
        wait = retry_after(self._headers)
        for delay in self._details("retryDelay"):  # Google's, such as "7.5s"
            wait = retry_after({"retry-after": str(delay).removesuffix("s")}) or wait
        if wait is not None and wait > LONGEST_RETRY_AFTER:
            return FatalFault(f"the provider asks for a wait of {wait:.0f} s: {message}")
        if self.status in (429, 529):
            return RateLimited(message, wait)
        return Transient(message, wait)

    @property
    def _is_daily_quota(self) -> bool:
        for violations in self._details("violations"):
            for violation in as_list(violations):
                if "PerDay" in str(dig(violation, "quotaId")):
                    return True
        return False

    def _fault_without_answer(self, message: str) -> Fault:
        if "LLM Provider NOT provided" in self.text:
            return FatalFault(
                "the model's name has no provider that litellm knows; write PROVIDER/MODEL, "
                "which is openai/MODEL for any OpenAI-style server"
            )
        if self._error_classes & _FATAL_CLASSES:
            return FatalFault(message)
        if self._error_classes & {"ConnectError", "ConnectTimeout"}:
            return Unreachable(message)
        if "TransportError" in self._error_classes:
            return Unanswered(message)
        return Transient(message)

    @property
    def _is_unsendable(self) -> bool:
        """A header held what HTTP does not allow."""
        if self._sent_by_server:
            return False
        is_not_ascii = "UnicodeEncodeError" in self._error_classes and "'ascii' codec" in self.text
        return is_not_ascii or "LocalProtocolError" in self._error_classes

    @property
    def _is_filtered(self) -> bool:
        """The provider's content filter refused the prompt."""
        flagged = any(self._fields("metadata", "flagged_input"))  # OpenRouter
        # OpenAI's. Others give this code to a prompt that is malformed, but not with this type.
        flagged |= {"invalid_prompt", "invalid_request_error"} <= self._codes
        return self.status in (400, 403) and (flagged or bool(self._codes & _REFUSAL_CODES))

    @property
    def _codes(self) -> set[str]:
        codes = self._fields("code") + self._fields("type") + self._details("reason")
        codes += self._fields("innererror", "code") + self._fields("metadata", "error_type")
        return {code for code in codes if isinstance(code, str)}

    def _fields(self, *path: str) -> list[Any]:
        return [dig(error, *path) for error in self._errors]

    def _details(self, name: str) -> list[Any]:
        """Return this field of each typed detail in Google's errors."""
        values = []
        for details in self._fields("details"):
            values += [detail[name] for detail in as_list(details) if dig(detail, name)]
        return values


def _errors(body: dict[str, Any]) -> list[dict[str, Any]]:
    """The body's error object, and then that of the provider behind a router."""
    error = body.get("error", body)
    if not isinstance(error, dict):
        return [{"message": error}]
    upstream = json_object(dig(error, "metadata", "raw"))
    if not upstream:
        return [error]
    return [error, *_errors(upstream)]


def _before_echo(text: str, prompt: _Prompt) -> str:
    """The provider's own words: those before it starts to quote the prompt."""
    for message in prompt:
        # Escapes would change how a line break or a quote is spelt.
        opening = re.search(r"[\w ,.]{8,24}", str(message.get("content")))
        if opening:
            text = text.partition(opening.group())[0]
    return text


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that the server asks us to wait, or None if it gave no such figure."""
    values = {name.lower(): value for name, value in headers.items()}
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with contextlib.suppress(KeyError, ValueError):
            seconds = float(values[name]) * unit
            if seconds >= 0:
                return seconds
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        date = email.utils.parsedate_to_datetime(values["retry-after"])
        return max(0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
    return None


def _class_names(error: BaseException | None) -> set[str]:
    """Return the names of the classes and base classes of an error and of all its causes."""
    names: set[str] = set()
    for _ in range(20):  # a chain can loop
        if error is None:
            break
        names.update(kind.__name__ for kind in type(error).__mro__)
        error = error.__cause__ or error.__context__
    return names
