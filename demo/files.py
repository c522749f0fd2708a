"""Scripts that move files between the visitor's disk and the page. The server never stores one."""

import base64

from core.own_style import MAX_CHARACTERS

SAVE = """(file) => {
    if (!file) return;
    const [name, content] = file.split(",");
    const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes]));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
}"""
# Gives the chosen file's text and no message, or else the text that was there and a message.
OPEN = f"""(before) => new Promise((done) => {{
    const input = Object.assign(document.createElement("input"), {{ type: "file" }});
    const refuse = (cause) => done([before, `<p role="alert">${{cause}}</p>`]);
    input.oncancel = () => done([before, ""]);
    input.onchange = async () => {{
        if (input.files[0].size > {8 * MAX_CHARACTERS}) return refuse("That file is too large. Give fewer sentences.");
        try {{
            done([new TextDecoder("utf-8", {{ fatal: true }}).decode(await input.files[0].arrayBuffer()), ""]);
        }} catch {{
            refuse("That file is not UTF-8 text. Save it as UTF-8.");
        }}
    }};
    input.click();
}})"""


def to_save(name: str, content: bytes) -> str:
    """What SAVE takes."""
    return f"{name},{base64.b64encode(content).decode()}"
