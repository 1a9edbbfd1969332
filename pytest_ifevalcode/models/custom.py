"""Guards a user's own model, so that nothing it does is taken for a reply unless it is one."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable

from ..core.errors import FatalFault, Fault
from ..core.replies import Model, Reply, Request
from .cache import is_well_formed
from .caller import Provider
from .credentials import Redactor
from .failures import Rejected, require_no_echo

OwnModel = Model | Callable[[Request], str | Reply | Awaitable[str | Reply]]


class HookProvider(Provider):
    """The `Provider` for a model from the hook `pytest_ifevalcode_model`."""

    timed_out: type[Fault] = Rejected
    """A call that timed out is not retried, since it may still be running."""

    def __init__(self, model: OwnModel, redactor: Redactor, seconds: float) -> None:
        self._complete: Callable[..., object] = getattr(model, "complete", model)  # type: ignore[arg-type]
        self._redactor = redactor.knowing_environment()
        self._seconds = seconds
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None

    def complete(self, request: Request) -> Reply:
        try:
            result: object = self._complete(request)
            if inspect.isawaitable(result):
                result = self._await_reply(result)
        except TimeoutError as error:
            raise Rejected(f"the model timed out: {self._redactor.error(repr(error))}") from None
        except Fault as fault:
            kind = FatalFault if isinstance(fault, FatalFault) else Fault
            raise kind(self._redactor.error(str(fault))) from None
        except BaseException as error:  # sys.exit() and pytest.fail() would end only this thread
            cause = self._redactor.error(f"{type(error).__name__}: {error}")
            raise Fault(f"the model raised {cause}") from None
        reply = Reply(result) if isinstance(result, str) else result
        if not isinstance(reply, Reply) or not is_well_formed(reply):
            safe_repr = self._redactor.error(repr(result))
            raise Fault(f"the model must return text or a valid Reply, not {safe_repr}")
        require_no_echo(self._redactor, reply)
        return reply

    def _await_reply(self, pending: Awaitable[object]) -> object:
        """Await a reply on one shared loop, since an async client is bound to its first loop."""
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, daemon=True).start()

        async def await_with_timeout() -> object:
            try:
                async with asyncio.timeout(self._seconds):
                    return await pending
            except (SystemExit, KeyboardInterrupt) as error:  # these would stop the loop
                raise Fault(f"the model raised {error!r}") from None

        return asyncio.run_coroutine_threadsafe(await_with_timeout(), self._loop).result()
