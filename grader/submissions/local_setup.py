"""Lines that only prepare the student's own machine: installing packages, mounting a drive."""

import re

_SETUP = r"""
    (?: [%!]|(?=(?:pip3?|conda)[ ]install[ ]) ) [ ]* (?:sudo[ ]+)?
        (?: \S*(?:python[\d.]*|executable\}"?)[ ]+-m[ ]+ )?
        (?:pip3?|uv|conda|mamba|micromamba|apt|apt-get|brew) \b
  | (?: from[ ]+google\.colab\b | import[ ]+google\.colab\b | from[ ]+google[ ]+import[ ]+colab\b )
  | (?: (?:google\.colab\.)?drive\.(?:mount|flush_and_unmount)\( | files\.download\( )
  | (?: \w+[ ]*=[ ]* )? files\.upload\(
  | nltk\.download\(
  | (?: %?cd[ ]+ | os\.chdir\([ ]*r? ) ["']?
        (?: /content | /Users | /home | /mnt | /kaggle | ~ | [A-Za-z]:[\\/] | g?drive/ )
"""
# Long strings are matched first, so that a line inside one is left alone.
_LINE = re.compile(
    rf"""\"\"\"[^\0]*?(?:\"\"\"|\Z) | '''[^\0]*?(?:'''|\Z)
        | ^(?P<indent>[ \t]*) (?P<line> (?:{_SETUP}) (?:.*\\\n)* .* )""",
    re.MULTILINE | re.VERBOSE,
)


def without_local_setup(source: str) -> tuple[str, list[str]]:
    """`source` with those lines switched off, and the lines."""
    skipped = []

    def switch_off(found: re.Match[str]) -> str:
        line = found["line"]
        if line is None or line.count("(") != line.count(")"):
            return found[0]
        skipped.append(line)
        return f"{found['indent']}pass  # skipped: {' '.join(line.split())}"

    return _LINE.sub(switch_off, source), skipped
