"""YAML without its traps: a key given twice, aliases that multiply, and dates where text was meant."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

import yaml

from benchseal import limits
from benchseal.base.textfiles import too_deep
from benchseal.base.words import shorten
from benchseal.errors import UsageError

_VALUE_BYTES = 64  # counted for each value, beside its text
_MERGE = "tag:yaml.org,2002:merge"


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        start: [(tag, pattern) for tag, pattern in resolvers if not tag.endswith(":timestamp")]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def parse_yaml(text: str, name: str) -> tuple[Any, Callable[[Sequence[str | int]], int | None]]:
    """The document, and a way to find the line of any place in it."""
    try:
        loader = _Loader(text.expandtabs(2) if text.lstrip().startswith("{") else text)
        if (root := loader.get_single_node()) is None:
            raise UsageError(f"{name} is empty. Check the path.")
        _expanded_size(root, name, {}, 0)  # before anything is built from it
        return loader.construct_document(root), partial(_line_of, root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        quoted = shorten("".join(text.split("\n")[line - 1 : line]), 100)
        raise UsageError(
            f"{name}, line {line}: not valid YAML ({error.problem}). Mend that line: {quoted!r}."
        ) from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise UsageError(f"{name} is not valid YAML ({' '.join(str(error).split())}). Mend it.") from None
    except RecursionError:
        raise too_deep(name) from None


def _expanded_size(node: yaml.Node, name: str, sizes: dict[int, int], depth: int) -> int:
    """About the bytes that a node takes with its aliases written out. Each node is checked once."""
    if depth > limits.NESTING:
        raise too_deep(name)
    if id(node) not in sizes:
        if isinstance(node, yaml.ScalarNode):
            size = len(node.value)
            if re.search("[\ud800-\udfff]", node.value):  # JSON writes some characters as a pair of these
                node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        elif isinstance(node, yaml.MappingNode):
            _check_keys(node, name)
            size = sum(_expanded_size(child, name, sizes, depth + 1) for pair in node.value for child in pair)
        else:
            size = sum(_expanded_size(child, name, sizes, depth + 1) for child in node.value)
        if size > limits.EXPANDED_CONFIG_BYTES:
            raise UsageError(
                f"{name}, line {node.start_mark.line + 1}: with its aliases written out, this is larger than "
                f"{limits.in_words(limits.EXPANDED_CONFIG_BYTES)}. Use fewer."
            )
        sizes[id(node)] = size + _VALUE_BYTES
    return sizes[id(node)]


def _check_keys(mapping: yaml.MappingNode, name: str) -> None:
    lines: dict[str, int] = {}
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE:
            line = key.start_mark.line + 1
            if key.value in lines:
                raise UsageError(f"{name}, line {line}: '{key.value}' is on line {lines[key.value]} too. Keep one.")
            lines[key.value] = line


def _line_of(node: yaml.Node, place: Sequence[str | int]) -> int | None:
    line = None
    for step in place:
        if isinstance(node, yaml.MappingNode) and (pairs := [pair for pair in node.value if pair[0].value == step]):
            line, node = pairs[-1][0].start_mark.line + 1, pairs[-1][1]
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = node.start_mark.line + 1
    return line
