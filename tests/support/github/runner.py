"""A step's log and output file, read as the runner reads them."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

COMMANDS = """add-mask add-matcher add-path debug echo endgroup error group notice remove-matcher save-state
    set-env set-output stop-commands warning"""


@dataclass
class Command:
    name: str
    properties: dict
    message: str


def obeyed_commands(log):
    known, resume, obeyed = COMMANDS.split(), None, []
    for line in re.split(r"\r\n|\r|\n", log):
        for command in _candidates(line):
            if resume:
                resume = None if command.name == resume else resume
            elif command.name in known:
                obeyed.append(command)
                resume = command.message if command.name == "stop-commands" else None
                break
    return obeyed


def _candidates(line):
    forms = [(r"^\s*::(\S*?)(?: (.*?))?::(.*)", ","), (r"##\[([^ \]]*)(?: (.*?))?\](.*)", ";")]
    for pattern, separator in forms:
        if found := re.search(pattern, line):
            pairs = (pair.partition("=") for pair in (found[2] or "").split(separator) if pair)
            properties = {key: _unescape(value, "0D|0A|25|3A|2C") for key, _, value in pairs}
            yield Command(found[1].lower(), properties, _unescape(found[3], "0D|0A|25"))


def _unescape(text, codes):
    return re.sub(f"%(?:{codes})", lambda found: unquote(found[0]), text)


def parse_outputs(text):
    outputs, lines = {}, iter(text.split("\n"))
    for line in filter(None, lines):
        name, operator, value = re.fullmatch("(.+?)(=|<<)(.*)", line).groups()
        if operator == "<<":
            body = []
            while (following := next(lines, None)) != value:
                assert following is not None, f"Matching delimiter not found for output {name}"
                body.append(following)
            value = "\n".join(body)
        outputs[name] = value
    return outputs
