"""Requests, and their failures as readable errors."""

import io
import time
from collections.abc import Iterator
from typing import Any

import httpx
import numpy as np
from numpy.typing import ArrayLike


class OptoscribeError(RuntimeError):
    """The site refused, could not be reached, or could not finish."""

    def __init__(self, message: str, status: int | None = None, options: Any = ()) -> None:
        super().__init__(message)
        self.status = status
        #: For an ambiguous file: each way to read it, as a `label` and the `choices` to pass.
        self.options: list[dict[str, Any]] = list(options)


class QuestionError(OptoscribeError):
    """A file can be read in several ways. Send it again with the choices of one of its options."""


def _refusal(answer: httpx.Response) -> OptoscribeError:
    status = answer.status_code
    if answer.headers.get("Content-Type") != "application/json":
        return OptoscribeError(f"{answer.url} answered {status} {answer.reason_phrase}.", status)
    body = answer.json()
    message = body.get("detail") or " ".join(f"{field}: {said}" for field, said in body.items())
    if "options" not in body:
        return OptoscribeError(message, status)
    question = (QuestionError if status == 400 else OptoscribeError)(
        message, status, body["options"]
    )
    for option in question.options[:12]:
        choices = ", ".join(f"{name}={value!r}" for name, value in option["choices"].items())
        question.add_note(f"  {choices}: {option['label']}")
    return question


def npy(array: ArrayLike) -> bytes:
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    return buffer.getvalue()


class Api:
    """Paths are relative to /api/v1/, and keywords are those of httpx."""

    def __init__(self, url: str, token: str) -> None:
        self.http = httpx.Client(
            base_url=f"{url.rstrip('/')}/api/v1/",
            headers={"Authorization": f"Token {token.strip()}"},
            timeout=httpx.Timeout(600, connect=10),
        )

    def send(self, method: str, path: str, **more: Any) -> httpx.Response:
        try:
            answer = self.http.request(method, path, **more)
        except httpx.TransportError as error:
            raise OptoscribeError(f"{self.http.base_url} cannot be reached: {error}") from error
        if answer.status_code == 429 and answer.headers.get("Retry-After", "").isdigit():
            time.sleep(int(answer.headers["Retry-After"]))
            return self.send(method, path, **more)
        if not answer.is_success:
            raise _refusal(answer)
        return answer

    def get(self, path: str, **params: Any) -> Any:
        return self.send("GET", path, params=params).json()

    def post(self, path: str, **more: Any) -> Any:
        return self.send("POST", path, **more).json()

    def array(self, method: str, path: str, **more: Any) -> np.ndarray:
        return np.asarray(np.load(io.BytesIO(self.send(method, path, **more).content)))

    def arrays(self, method: str, path: str, **more: Any) -> dict[str, np.ndarray]:
        return dict(np.load(io.BytesIO(self.send(method, path, **more).content)))

    def pages(self, path: str, **params: Any) -> Iterator[Any]:
        offset = 0
        while rows := self.get(path, offset=offset, **params)["results"]:
            yield from rows
            offset += len(rows)
