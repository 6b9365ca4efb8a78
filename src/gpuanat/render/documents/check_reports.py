"""A check for a CI system: Markdown, JUnit XML and annotations."""

from __future__ import annotations

import re
from collections import Counter
from xml.etree import ElementTree

from gpuanat.core.errors import GpuanatError, one_of_each_kind
from gpuanat.core.results.gate import FAILED, PASSED, Check, Outcome
from gpuanat.render.ci_commands import annotation, inert_xml
from gpuanat.render.text import markdown, markdown_table, printable
from gpuanat.render.wording.check_phrases import HEADER, MOST_ROWS, outcome_rows, subject, tally

_NOT_XML = re.compile("[\ufffe\uffff]")


def check_markdown(check: Check) -> str:
    def table(header: list[str], outcomes: list[Outcome]) -> str:
        rows = (row[: len(header)] for row in outcome_rows(check, outcomes))
        left_out = len(outcomes) - MOST_ROWS
        return markdown_table(header, rows) + (f"\nAnd {left_out:,} more.\n" * (left_out > 0))

    blocks = ["## gpuanat check\n", f"**{markdown(tally(check))}**\n"]
    if troubled := [outcome for outcome in check.outcomes if outcome.status != PASSED]:
        blocks.append(table(HEADER, troubled))
    if check.warnings:
        warnings = one_of_each_kind(check.warnings)
        blocks.append("".join(f"- {markdown(notice.message)}\n" for notice in warnings))
    if passed := [outcome for outcome in check.outcomes if outcome.status == PASSED]:
        body = table(HEADER[:-1], passed)
        blocks.append(f"<details><summary>What passed</summary>\n\n{body}\n</details>\n")
    return "\n".join(blocks)


def error_markdown(message: str) -> str:
    lines = "".join(f"- {markdown(line.strip())}\n" for line in message.split("\n  "))
    return f"## gpuanat check\n\n**Could not check.**\n\n{lines}"


def github_annotations(check: Check | GpuanatError) -> str:
    """A GitHub Actions annotation for each rule that did not pass, or for the error."""
    if isinstance(check, GpuanatError):
        message = "\n".join(map(printable, str(check).split("\n  ")))
        return annotation("error", message, title="gpuanat could not check")
    several = len({outcome.source for outcome in check.outcomes}) > 1
    troubled = [outcome for outcome in check.outcomes if outcome.status != PASSED]
    return "".join(
        annotation(
            "error" if outcome.status == FAILED or check.strict else "warning",
            "\n".join(map(printable, [outcome.message, f"Likely cause: {outcome.cause}"])),
            title=printable(f"{subject(outcome, several)}: {outcome.rule}"),
            file=outcome.file and printable(outcome.file),
            line=outcome.line,
        )
        for outcome in troubled[:MOST_ROWS]
    )


def junit(check: Check | GpuanatError) -> str:
    """A test for each outcome. An unsure one is skipped, or under --strict a failure."""
    suite, seen = _suite(), Counter[tuple[str, str]]()
    if isinstance(check, GpuanatError):
        _detail(_case(suite, "gpuanat", "check"), "error", str(check).split("\n  "))
        return _document(suite)
    for outcome in check.outcomes:
        name = f"{subject(outcome, with_source=False)}: {outcome.rule}"
        seen[outcome.source, name] += 1
        # Some systems show only the first of the tests that share a name.
        repeat = seen[outcome.source, name]
        case = _case(suite, outcome.source, name if repeat == 1 else f"{name} ({repeat})")
        if outcome.status != PASSED:
            tag = "failure" if outcome.status == FAILED or check.strict else "skipped"
            message = f"{subject(outcome, with_source=False)}: {outcome.message}"
            lines = [message, f"Likely cause: {outcome.cause}", outcome.name or ""]
            _detail(case, tag, lines)
    if check.warnings:
        said = ElementTree.SubElement(suite, "system-err")
        said.text = "\n".join(_text(notice.message) for notice in check.warnings)
    return _document(suite)


def _text(text: str) -> str:
    return _NOT_XML.sub("?", printable(text))


def _suite() -> ElementTree.Element:
    return ElementTree.Element("testsuite", name="gpuanat check")


def _case(suite: ElementTree.Element, source: str, name: str) -> ElementTree.Element:
    return ElementTree.SubElement(suite, "testcase", classname=_text(source), name=_text(name))


def _detail(case: ElementTree.Element, tag: str, lines: list[str]) -> None:
    detail = ElementTree.SubElement(case, tag, message=_text(lines[0]))
    detail.text = "\n".join(_text(line) for line in lines if line)


def _document(suite: ElementTree.Element) -> str:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        suite.set(attribute, str(len(suite.findall(f".//{tag}"))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    body = inert_xml(ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'
