"""Markdown parsers that know only the constructs that their caller asks for."""

import re

from markdown_it import MarkdownIt
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock


def block_parser(*rules: str) -> MarkdownIt:
    """Make a parser of paragraphs and the named block rules. Its line numbers count only `\\n`, as git's do."""
    return MarkdownIt("zero").enable(list(rules)).disable(["normalize", "inline", "text_join"])


def replace_rule(parser: MarkdownIt, name: str, rule: RuleFuncBlockType) -> None:
    """Swap in a block rule that may interrupt a paragraph, a quotation or a list."""
    parser.block.ruler.at(name, rule, {"alt": ["paragraph", "blockquote", *["list"] * (name != "list")]})


def only_at(opening: str, rule: RuleFuncBlockType) -> RuleFuncBlockType:
    """Narrow a block rule to the lines that begin with the pattern `opening`."""
    pattern = re.compile(opening)

    def narrowed(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        opens = pattern.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])
        return bool(opens) and rule(state, line, end, silent)

    return narrowed
