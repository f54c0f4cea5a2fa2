"""The walk through a sequence of documents, such as JSON Lines, which can go on after a bad one."""

import re
from functools import partial

from streamparse._reader.decode.compiled import Run
from streamparse._reader.decode.runs import Read
from streamparse._reader.path.plan import Plan, Shape
from streamparse._reader.scan.grammar import DOCUMENTS
from streamparse._reader.scan.window import Waiting, Window
from streamparse._reader.sizes import SIZES
from streamparse._reader.walk import bad_lines
from streamparse._reader.walk.bad_lines import RECORD_SEPARATOR
from streamparse._reader.walk.faults import without_word
from streamparse._reader.walk.frames import Frame
from streamparse._reader.walk.settings import Settings
from streamparse._reader.walk.walker import Steps, Walker
from streamparse.errors import LimitError, ParseError, TruncatedError

_BYTE_ORDER_MARK = "\ufeff".encode()  # Each of the files that were joined can have one.
_NULS = re.compile(rb"\0*")
_NO_PATHS = Plan([], Shape.VALUES)


class DocumentsWalker(Walker):
    def _root(self) -> Steps:
        window, on_error = self._window, self._settings.on_error
        frame = Frame(DOCUMENTS, self._plan.root, (), 0, self._sizes)
        self._frames.append(frame)
        while True:
            if window.may_read_ahead and window.held < (wanted := frame.wanted_bytes()):
                yield from window.gather(min(wanted, self._sizes.enter))
            if window.next_byte() is None and (yield from window.await_byte()) is None:
                return
            before = window.offset
            if run := frame.next_run(window, self._enter_size):
                data, pos, _ = window.contents()
                if not on_error or bad_lines.is_safe_cut(data, pos + len(run.data)):
                    del data
                    yield from self._run(frame, run)
                data = run = None  # type: ignore[assignment]
            if window.offset == before:
                yield from self._document(frame)

    def _run(self, frame: Frame, run: Run) -> Steps:
        result, before = frame.reader.read_fast(run), self._window.offset
        if result is None and (self._settings.on_error or RECORD_SEPARATOR in run.data):
            yield from self._lines(frame, run)
        if self._window.offset == before:
            result = result or frame.reader.read_slowly(run)
            yield from self._deliver(self._take_run(frame, run, result))

    def _lines(self, frame: Frame, run: Run) -> Steps:
        """Read a run that has bad lines or separators in it, as the shorter runs between them."""
        data, done, has_separators = run.data, 0, RECORD_SEPARATOR in run.data
        for start, end in bad_lines.split(data):
            good = data[done:start]
            good = good.replace(RECORD_SEPARATOR, b" ") if has_separators else good
            if good and not good.isspace():
                part = Run(good, run.offset + done, (), frame.count)
                if not isinstance(result := frame.reader.read(part), Read):
                    return
                self._take_run(frame, part, result)
                if result.matcher.faults:
                    yield from self._deliver(result.matcher)
                elif result.matcher.found:
                    yield result.matcher.found
            else:
                self._window.advance(len(good))
            if start == end or not self._settings.on_error:
                return
            self._report(frame, data[start:end], run.offset + start)
            done = end

    def _document(self, frame: Frame) -> Steps:
        window, on_error = self._window, self._settings.on_error
        while (
            window.held < 3 and _BYTE_ORDER_MARK.startswith(window.view(3)) and not window.has_ended
        ):
            yield from window.gather(1)
        for mark in (_BYTE_ORDER_MARK, RECORD_SEPARATOR):
            if window.view(len(mark)) == mark:
                return window.advance(len(mark))
        if on_error and window.next_byte() == 0:
            return (yield from self._report_nuls(frame))
        if on_error:
            verdict = yield from bad_lines.judge_next(
                window, self._settings.max_item_size, frame.count
            )
            if verdict.is_bad:
                line, is_last = bytes(window.view(verdict.end)), verdict.end == window.held
                return self._report(frame, line, window.offset, is_last, verdict.is_too_deep)
        matcher = yield from self._value(frame, frame.state.any_element, (frame.count,), 0)
        yield from self._deliver(matcher)
        return (yield from self._containers(stop_early=False, depth=1))

    def _report(
        self, frame: Frame, line: bytes, offset: int, is_last: bool = False, is_deep: bool = False
    ) -> None:
        """Pass over the bad line at the position. What is wrong with it is found only if asked."""
        window, on_error = self._window, self._settings.on_error
        assert on_error
        size, line = len(line), line.removesuffix(b"\r")
        diagnose = partial(_diagnose, line, offset, frame.count, is_last)
        # What may be another kind of error, or needs the window to be placed, cannot wait.
        if is_last or is_deep or window.text.is_transcoded:
            fault = diagnose()
            fault.offset = window.source_offset(fault.offset)
        else:
            fault = ParseError._deferred(diagnose)
        fault.data = line
        window.advance(size)
        frame.passed_documents(1)
        on_error(fault)

    def _report_nuls(self, frame: Frame) -> Waiting[None]:
        """Log rotation can leave gigabytes of NULs, so they are counted and not held."""
        window, on_error = self._window, self._settings.on_error
        assert on_error
        start, offset = window.offset, window.source_offset(window.offset)
        while True:
            window.advance(_NULS.match(window.view(window.held)).end())  # type: ignore[union-attr]
            if window.held or not (yield from window.gather(1)):
                break
        size = window.offset - start
        fault = ParseError(f"expected a value, but found {size} NUL bytes", offset, (frame.count,))
        fault.data = bytes(min(size, 1024))
        frame.passed_documents(1)
        on_error(fault)


def _diagnose(line: bytes, offset: int, index: int, is_last: bool) -> ParseError:
    """What is wrong with a bad line, which a walk of its own finds."""
    window = Window(SIZES, start=offset, is_utf8=True)
    window.add(line)
    window.close()
    try:
        list(Walker(_NO_PATHS, Settings(), window).walk())
    except ParseError as fault:
        kind = TruncatedError if is_last and isinstance(fault, TruncatedError) else ParseError
        reason = without_word(fault.reason) if line.count(b'"') % 2 else fault.reason
        if kind is ParseError:
            reason = reason.replace("the input", "the line").partition(" (for ")[0]
        return kind(reason, fault.offset, (index, *fault.path))
    except LimitError:
        pass
    raise RecursionError  # Nothing is wrong with the line but its depth.
