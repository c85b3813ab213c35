"""The evidence check: does the code say what a citation claims?"""

from collections.abc import Mapping, Sequence

from okstra.model.evidence import Citation, Evidence, EvidenceStatus, Excerpt, Files, Place


class Checker:
    def __init__(
        self,
        head: Files,
        *,
        base: Files | None = None,
        documents: Mapping[str, str] = {},
        roots: Sequence[str] = (),
    ) -> None:
        self._head = head
        self._documents = documents

    def check_all(self, citations: Sequence[Citation], prose: str = "") -> list[Evidence]:
        return [self.check(citation) for citation in citations]

    def check(self, citation: Citation) -> Evidence:
        claim = Place(path=citation.path, line=citation.line, end_line=citation.end_line)
        found = Evidence(**dict(claim), quote=citation.quote, status=EvidenceStatus.MISMATCH)
        if citation.external:
            return found.but(status=EvidenceStatus.EXTERNAL)
        text = self._documents.get(claim.path, self._head.text(claim.path))
        if text is None:
            return found.but(status=EvidenceStatus.MISSING)
        lines, line, quote = text.split("\n"), claim.line or 1, citation.quote.strip()
        if quote not in text or (not quote and line > len(lines)):
            return found
        if not quote:
            found = found.but(status=EvidenceStatus.UNQUOTED)
        elif quote in "\n".join(lines[line - 1 : (claim.end_line or line) + quote.count("\n")]):
            found = found.but(status=EvidenceStatus.VERIFIED)
        else:
            line = text.count("\n", 0, text.index(quote)) + 1
            found = found.but(status=EvidenceStatus.RELOCATED, line=line, end_line=None, claimed=claim)
        return found.but(excerpt=Excerpt(first_line=line, lines=lines[line - 1 : line + 2]))


def ungrounded(evidence: Sequence[Evidence]) -> bool:
    """It has citations, and every one is wrong."""
    return bool(evidence) and all(each.status.wrong for each in evidence)
