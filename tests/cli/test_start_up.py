import subprocess
import sys


def loaded(folder, *arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_a_command_does_not_build_jsonschemas_grammar_of_addresses(plain):
    grammar = "rfc3987_syntax.syntax_helpers"
    assert grammar in loaded(plain.folder, "-c", "import jsonschema"), (
        "The command need not block it any more."
    )
    ours = loaded(plain.folder, "-m", "grader", "export", "lab")
    assert "jsonschema" in ours and not {grammar, "lark"} & ours
