"""The server's account of a failure: the body of a refusal, or of a watch's ERROR event."""

import msgspec

from streamparse.kube.errors import ApiError, NotServed, VersionAhead, refusal


class _Cause(msgspec.Struct):
    reason: str = ""


class _Details(msgspec.Struct, rename="camel"):
    name: str = ""
    retry_after_seconds: float = 0
    causes: list[_Cause] = []


class Status(msgspec.Struct):
    code: int = 500
    message: str = ""
    details: _Details = msgspec.field(default_factory=_Details)

    def error(self, action: str) -> ApiError:
        kind: type[ApiError] | None = None
        if any(cause.reason == "ResourceVersionTooLarge" for cause in self.details.causes):
            kind = VersionAhead
        elif self.code == 404 and not self.details.name:
            kind = NotServed
        return refusal(action, self.code, self.message, self.details.retry_after_seconds, kind)
