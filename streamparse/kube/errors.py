"""What can go wrong between a program and a cluster."""

from collections.abc import Iterator
from http.client import HTTPException
from typing import Any

from requests import RequestException
from urllib3.exceptions import HTTPError

import streamparse as sp


class ConfigError(sp.Error):
    """No usable address or credentials could be found."""


class UnknownResource(sp.Error, LookupError):
    """The cluster serves no resource by that name, or not for that use."""


class KeepError(sp.Error):
    """An object does not fit an informer's `type`, or `keep` or an index failed on it."""


class Misfit(sp.ValidationError):
    """An object that does not fit `type`. Its place in one page of a list would help nobody."""

    def __str__(self) -> str:
        return self.reason


class ApiError(sp.Error):
    """The server refused a request. `retry_after` is the seconds that it asked us to wait."""

    def __init__(self, message: str, status: int, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.status), self.__dict__


class Unauthorized(ApiError):
    """401: the server does not accept the credentials."""


class Forbidden(ApiError):
    """403: the user may not do this."""


class NotFound(ApiError):
    """404: there is no such object, or no longer such a resource."""


class Expired(ApiError):
    """The server does not have the history needed to go on. Only a new list helps."""


class NotServed(NotFound):
    """A 404 that names no object: this version of the resource is not served."""


class Unsettled(ApiError):
    """A 404 for a resource that discovery still lists, as for a moment after a CRD changes."""


class VersionAhead(Expired):
    """504: the server has not reached our version. It lags, or was restored from a backup."""


_BY_STATUS = {401: Unauthorized, 403: Forbidden, 404: NotFound, 410: Expired}
_ADVICE = {
    401: "; the credentials are missing, wrong or expired",
    410: "; start again with a new list",
}


def refusal(
    action: str,
    status: int,
    reason: str,
    retry_after: float = 0,
    kind: type[ApiError] | None = None,
) -> ApiError:
    """The error for an answer to `action`, which reads like "list pods in namespace web"."""
    message = f"cannot {action}: {reason.rstrip('.')} (HTTP {status}){_ADVICE.get(status, '')}"
    return (kind or _BY_STATUS.get(status, ApiError))(message, status, retry_after)


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """An HTTP library's error, and those that it wraps, down to the system's own."""
    while isinstance(error, OSError | HTTPError | HTTPException):
        yield error
        if isinstance(error, OSError) and not isinstance(error, RequestException):
            return
        error = error.__cause__ or error.__context__
